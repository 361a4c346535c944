"""Real Ray clusters, which keep to loopback."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

# Before Ray is imported. Without the first, it trades 127.0.0.1 for this machine's outer address.
os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}

from package import environment

from bench.pool.daemons import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Cluster:
    def __init__(self, folder):
        self.folder, self.nodes = folder, []
        # Even with statistics off, a head asks the clouds' metadata services where it is, unless it
        # finds this file.
        (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"

    def start_head(self):
        flags = "--include-dashboard=false", "--disable-usage-stats", f"--temp-dir={self.folder}"
        self.start("--head", f"--port={self.port}", "--num-cpus=0", *flags)

    def start(self, *flags, **variables):
        log = self.folder / f"node-{len(self.nodes)}.log"
        first_port = 20000 + 500 * len(self.nodes)
        command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", *flags]
        command += ["--node-ip-address=127.0.0.1", "--object-store-memory=100000000"]
        command += ["--num-gpus=0", '--resources={"TPU": 0}']  # So that it looks for neither.
        command += [f"--min-worker-port={first_port}", f"--max-worker-port={first_port + 499}"]
        with log.open("w") as output:
            variables = environment(HOME=str(self.folder), PYTHONUNBUFFERED="1", **variables)
            node = psutil.Popen(command, env=variables, stdout=output, stderr=subprocess.STDOUT)
        self.nodes.append(node)
        eventually(lambda: "runtime started" in log.read_text() or node.poll() is not None, 120)
        assert node.poll() is None, log.read_text()
        return node

    def add_node(self, cpus=1, **variables):
        return self.start(f"--address={self.address}", f"--num-cpus={cpus}", **variables)

    @staticmethod
    def kill(node):
        """As a power cut would."""
        with contextlib.suppress(psutil.NoSuchProcess):
            for process in [*node.children(recursive=True), node]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        node.wait()


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = Path(tempfile.mkdtemp(prefix="ray"))  # A socket's path must be short.
    made = Cluster(folder)
    try:
        made.start_head()
        yield made
    finally:
        for node in reversed(made.nodes):
            made.kill(node)
        shutil.rmtree(folder, ignore_errors=True)
