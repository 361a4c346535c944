"""Secrets, and callers that misbehave."""

import contextlib
import hashlib
import random
import subprocess
from pathlib import Path

import pytest
from harness import burnish, compiled
from logs import CONV, tune
from pools import count_lines

from bench.pool import wire
from bench.pool.daemons import eventually

SECRET = "7c1f0e0b5a9d4c33b2a86f14d0e9c575"
MATMUL = "op:matmul,m=8,n=64,k=64"


@pytest.fixture
def secret_pool(pool):
    Path("secret").write_text(SECRET + "\n")
    pool.flags = "--secret-file", "secret"
    return pool


@pytest.mark.parametrize("daemon", ["tracker", "server"])
@pytest.mark.parametrize("host", ["0.0.0.0", "::"])
def test_beyond_loopback_takes_a_secret(daemon, host):
    message = burnish(daemon, "--host", host, "--port", 0, status=1).stderr
    assert "--secret-file" in message and "--insecure" in message


def test_a_pool_with_a_secret_works_and_never_shows_it(secret_pool):
    server = secret_pool.server()
    assert tune(CONV, *secret_pool.remote(), "--trials", 4)[0]["failed"] == 0
    Path("same").write_text(SECRET)
    burnish("run", CONV, "--rpc-server", server.address, "--secret-file", "same")
    for daemon in server, secret_pool.tracker:
        assert SECRET not in daemon.log + Path(f"/proc/{daemon.process.pid}/cmdline").read_text()


def test_a_wrong_or_missing_secret_gets_nothing_run(secret_pool):
    server, library = secret_pool.server(), compiled(MATMUL)
    Path("wrong").write_text(SECRET[::-1])
    tracker = "--rpc-tracker", secret_pool.tracker.address, "--rpc-key", "board"
    for flags, says in ((), "requires a secret"), (("--secret-file", "wrong"), "not this one"):
        for where in tracker, ("--rpc-server", server.address):
            assert says in burnish("run", library, *where, *flags, status=1).stderr
        assert says in burnish("query", "--port", secret_pool.tracker.port, *flags, status=1).stderr
    with pytest.raises(ConnectionError):
        wire.SessionLine(server.port)
    assert "session" not in server.log

    secret_pool.flags = "--secret-file", "wrong"
    secret_pool.server(waits=False).awaits("secret is not this one")
    secret_pool.flags = ()
    plain = "--rpc-server", secret_pool.direct_server().address, "--secret-file", "secret"
    assert "it has no secret" in burnish("run", library, *plain, status=1).stderr


def test_a_secret_file_that_is_empty_or_absent():
    Path("empty").write_text("\n")
    for name in "empty", "absent":
        assert name in burnish("tracker", "--secret-file", name, status=1).stderr


def test_openssls_own_client_gets_in_with_the_key_and_tls_1_3(secret_pool):
    address = secret_pool.start_tracker().address
    key = hashlib.sha256(SECRET.encode()).hexdigest()
    # The last request is of no known code, so that the tracker hangs up.
    said = wire.numbers(wire.TRACKER_MAGIC) + wire.tracker_message([1]) + wire.tracker_message([0])

    def answer(*flags):
        command = ["openssl", "s_client", "-quiet", "-connect", address, *flags]
        return subprocess.run(command, input=said, capture_output=True, timeout=60).stdout

    assert answer("-psk", key, "-tls1_3") == wire.numbers(wire.TRACKER_MAGIC, 1) + b"0"
    assert answer("-psk", key, "-tls1_2") == answer("-psk", key[::-1]) == answer() == b""


def nonsense(greeting, frame):
    chance = random.Random(0)
    yield from (b"GET / HTTP/1.1\r\n\r\n", b"\x16\x03\x01" + chance.randbytes(600), greeting[:2])
    for tail in chance.randbytes(5000), wire.numbers(2**31 - 1, 0), wire.numbers(2**32 - 1, 0):
        yield greeting + tail
    for value in None, [], {}, [3], [3, "k", [-1, "t"]], [4, 5, 6, 7], [5, []], [1e300], {"run": 1}:
        yield greeting + frame(value)
    yield greeting + frame([6, "x" * 99])[:-20]
    yield greeting + frame("x" * 14000).replace(b'"x', b"[[").replace(b"x", b"[")


@pytest.mark.parametrize("has_secret", [False, True], ids=["plain", "tls"])
def test_nonsense_and_silence_disturb_no_other_client(pool, request, has_secret):
    if has_secret:
        request.getfixturevalue("secret_pool")
    busy, idle = pool.server(), pool.direct_server()
    tuning = pool.tuning("--trials", 10**6, "--min-repeat-ms", 5)
    eventually(count_lines)

    session = wire.numbers(wire.SESSION_MAGIC, 8) + b"burnish:"
    for daemon, greeting, frame in [
        (pool.tracker, wire.numbers(wire.TRACKER_MAGIC), wire.tracker_message),
        (busy, session, wire.message),
        (idle, session, wire.message),
    ]:
        for words in nonsense(greeting, frame):
            line = pool.line(wire.Line, daemon)
            with contextlib.suppress(ConnectionError):
                line.socket.sendall(words)
            if daemon is idle:
                line.close()
        for _ in range(200):  # More than a server has room for.
            pool.line(wire.Line, daemon)

    assert pool.query()["queues"]["board"]["total"] == 1
    burnish("run", MATMUL, "--rpc-server", idle.address, *pool.flags)
    lines = count_lines()
    eventually(lambda: count_lines() > lines + 10)
    assert tuning.poll() is None
    assert busy.log.count("has begun") == 1 and "has left" not in pool.tracker.log


def test_a_servers_words_stay_text(pool):
    pool.start_tracker()
    pool.line().ask(wire.UPDATE_INFO, {"key": "server:\x1b[2J\nx", "addr": ["\x1b[1m", 1]})
    shown = burnish("query", "--port", pool.tracker.port).stdout + pool.tracker.log
    assert "\\x1b[2J" in shown and "\x1b" not in shown
