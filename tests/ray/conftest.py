"""Real Ray clusters, which keep to loopback. Each node has its own raylet, store and workers."""

import contextlib
import os
import secrets
import tempfile
from unittest import mock

import psutil
import pytest
from package import environment

# Before Ray is imported. Without the first, it trades 127.0.0.1 for this machine's outer address.
os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}


class Cluster:
    def __init__(self):
        from ray import cluster_utils

        self._ray, self.nodes = cluster_utils.Cluster(), []

    @property
    def address(self):
        return self._ray.address

    def add_node(self, cpus=1, **variables):
        """Returns its raylet's process. The first is the head."""
        # Even with itself and statistics off, the dashboard's process would call Ray's makers and
        # the clouds' metadata services. So it is never started.
        no_dashboard = mock.patch("ray._private.node.Node.start_api_server")
        with no_dashboard, mock.patch.dict(os.environ, environment(**variables)):
            node = self._ray.add_node(
                node_ip_address="127.0.0.1",
                num_cpus=cpus,
                num_gpus=0,
                resources={"TPU": 0},  # So that it looks for neither.
                include_dashboard=False,
                no_monitor=True,
            )
        self.nodes.append(psutil.Process(node.all_processes["raylet"][0].process.pid))
        return self.nodes[-1]

    @staticmethod
    def kill(node):
        """As a power cut would."""
        with contextlib.suppress(psutil.NoSuchProcess):
            for process in [node, *node.children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()

    def close(self):
        for node in self.nodes:
            self.kill(node)
        self._ray.shutdown()


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """Its head offers no CPUs."""
    monkeypatch.chdir(tmp_path)
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,  # Short, for sockets.
        contextlib.closing(Cluster()) as made,
    ):
        monkeypatch.setenv("RAY_TMPDIR", folder)
        made.add_node(cpus=0)
        yield made
