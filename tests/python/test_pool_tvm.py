"""Beside the programs of the apache-tvm package."""

import re
import subprocess
import sys

import pytest
from harness import burnish
from logs import CONV, LOG, tune
from pools import KEY

from bench.pool.daemons import eventually


def python(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@pytest.fixture
def start_tvm(pool):
    def start(making):
        """Gives its port. It ends when its standard input does."""
        process = pool.enter_context(
            python(
                "from tvm import rpc; from tvm.rpc import tracker\n"
                f"made = {making}; print(made.port, flush=True)\n"
                "import sys; sys.stdin.read(); made.terminate()"
            )
        )
        return int(process.stdout.readline())

    return start


def test_tvms_query_lists_our_servers_and_queues(pool):
    servers = [pool.server(), pool.server(), pool.server(key="phone")]
    pool.session(servers[0])
    pool.awaits_queue(total=2, free=1)
    where = "--host", "127.0.0.1", "--port", str(pool.tracker.port)
    command = [sys.executable, "-m", "tvm.exec.query_rpc_tracker", *where]
    theirs = subprocess.check_output(command, text=True)
    assert all(re.search(f"{server.address} +server:", theirs) for server in servers)
    assert re.search(r"board +2 +1 +0 +\nphone +1 +1 +0", theirs)
    ours = re.sub(r"(server:\w+) .*", r"\1", burnish("query", *where).stdout)
    assert sorted(ours.strip().splitlines()) == sorted(theirs.strip().splitlines())


def test_tvms_server_is_told_apart(pool, start_tvm):
    tracker = f"('127.0.0.1', {pool.start_tracker().port})"
    port = start_tvm(f"rpc.Server('127.0.0.1', 19090, 19999, key={KEY!r}, tracker_addr={tracker})")
    pool.awaits_queue(total=1, free=1)
    assert "TVM" in burnish("query", "--port", pool.tracker.port).stdout
    for remote in pool.remote(), ("--rpc-server", f"127.0.0.1:{port}"):
        message = burnish("tune", CONV, "-o", LOG, *remote, status=1).stderr
        assert "Apache TVM's device server" in message and "'burnish server'" in message
    pool.server()
    assert "is left out" in burnish("tune", CONV, "-o", LOG, *pool.remote(), "--trials", 2).stderr


def test_tvms_client_is_turned_away(pool):
    server = pool.direct_server()
    with python(f"from tvm import rpc; rpc.connect('127.0.0.1', {server.port})") as client:
        assert client.wait() != 0
    server.awaits("Apache TVM's client")


def test_tvms_tracker_serves_our_programs(pool, start_tvm):
    port = start_tvm("tracker.Tracker('127.0.0.1', 19190, 19999)")
    pool.direct_server("--tracker", f"127.0.0.1:{port}", "--key", KEY)
    eventually(lambda: "Linux" in burnish("query", "--port", port).stdout)
    remote = "--rpc-tracker", f"127.0.0.1:{port}", "--rpc-key", KEY
    assert tune(CONV, *remote, "--trials", 2)[0]["trials"] == 2
