"""Tuning and running on a pool's devices, and what its programs tell their users."""

import json
import os
import re
import shlex
import signal
import socket
import sys
from pathlib import Path

import numpy as np
import pytest
import saboteur
from harness import BURNISH, assert_match, burnish, compiled, normal, onnx_runtime, run, shared
from logs import CONV, LOG, records, trials, tune
from machines import AARCH64, WINDOWS, faulty_dll, run_there
from networks import small_network
from pools import KEY, count_lines, messages

from bench.pool import wire
from bench.pool.daemons import eventually

MATMUL = "op:matmul,m=8,n=64,k=64"


def refusal(*arguments, status=1):
    return burnish(*arguments, status=status).stderr


@pytest.mark.parametrize("machine", [None, AARCH64, WINDOWS], ids=str)
def test_tuning_through_the_tracker(pool, machine):
    # Without binfmt_misc, a program under qemu cannot start another by itself.
    worker = ["--worker", shlex.join([*machine.runner, "worker"])] if machine is AARCH64 else []
    pool.server(
        *worker, program=machine.runner if machine else [BURNISH.with_name("burnish-runtime")]
    )
    system = {None: "Linux", AARCH64: "aarch64 Linux", WINDOWS: "x86_64 Windows"}[machine]
    assert system in burnish("query", "--port", pool.tracker.port).stdout

    m = small_network()
    tasks = tune(m.save(), *pool.remote(), "--trials", 12)
    assert [sum(task[count] for task in tasks) for count in ("trials", "failed")] == [12, 0]
    package = compiled("model.onnx", "--tuning-records", LOG, "--require-records", output="m.tar")
    expected = onnx_runtime("model.onnx", m.feeds)
    assert_match(run(package, m.feeds, *pool.remote()), expected)
    assert_match(run("model.onnx", m.feeds, *pool.remote()), expected)
    if machine:
        assert_match(run_there(machine, package, m.feeds), expected)
        assert "the library is for" in refusal("run", compiled("model.onnx"), *pool.remote())
        mismatch = "--target", "llvm -mtriple=x86_64-linux-gnu", "-o", "other.json"
        assert f"being {system}" in refusal("tune", CONV, *mismatch, *pool.remote())
        assert not Path("other.json").exists()
    pool.awaits_queue(total=1, free=1)


@pytest.mark.parametrize("machine", [None, WINDOWS], ids=str)
def test_a_server_outlives_its_workers_and_leaves_no_files(pool, machine, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    # Wine keeps files of its own in TMPDIR.
    environment = os.environ | ({"TMP": f"Z:{scratch}"} if machine else {"TMPDIR": str(scratch)})
    server = pool.direct_server(program=machine.runner if machine else [BURNISH], env=environment)
    library = faulty_dll() if machine else BURNISH.parents[1] / "fixtures/device/faulty.so"
    session = pool.session(server)
    for module, failure in ("crashes", "crash"), ("hangs", "timeout"), ("good", None):
        call = saboteur.call_of_faulty(session.ask, library, module)
        reply = session.ask(call | {"timeout_seconds": 1 if module == "hangs" else 100})
        assert reply.get("failure") == failure
        session.socket.sendall(wire.PULSE)
    # Its client goes while the worker hangs.
    session.socket.sendall(wire.message(saboteur.call_of_faulty(session.ask, library, "hangs")))
    session.close()
    server.awaits("has ended")
    assert list(scratch.iterdir()) == []
    assert pool.session(server).is_admitted


def test_a_bad_candidate_is_recorded_and_a_stray_death_is_not(pool):
    faulty = BURNISH.parents[1] / "fixtures/device/faulty.so"
    blows = "2=is_killed", "5=crashes", "6=crashes"
    worker = [sys.executable, saboteur.__file__, str(faulty), *blows, "--", str(BURNISH), "worker"]
    pool.server("--worker", shlex.join(worker))
    tune(CONV, *pool.remote(), "--trials", 8)
    assert [record["failure"] for record in records() if "failure" in record] == ["crash"]


def test_a_remote_run_is_like_a_local_one(pool):
    remote = "--rpc-server", f"0.0.0.0:{pool.direct_server().port}"
    model = shared("models/onnx/silero_vad.onnx")
    library = compiled(model)
    inputs = {"input": normal(2, 576) / 4, "state": normal(2, 2, 128), "sr": np.array(16000)}
    assert_match(run(library, inputs, *remote), onnx_runtime(model, inputs))

    flags = compiled(small_network("rows").save()), "--profile", "--print-time", "--print-top", 3
    here, there = (burnish("run", *flags, "--json", *where) for where in ((), remote))
    assert "'rows', so it is 1" in there.stderr
    here, there = json.loads(here.stdout), json.loads(there.stdout)
    assert here.keys() == there.keys() and there["median_ms"] > 0
    assert (here["top"], here["outputs"]) == (there["top"], there["outputs"])
    for step in *here["profile"], *there["profile"]:
        assert step.pop("median_ms") > 0
    assert here["profile"] == there["profile"]

    np.savez("in.npz", nope=normal(2))
    assert "in.npz: the model has no input" in refusal("run", flags[0], "-i", "in.npz", *remote)


def test_uploads_are_kept_by_content_and_limited(pool):
    package = compiled("op:matmul,m=1,n=1024,k=1024", output="m.tar")
    for flags, is_kept in ((), True), (("--cache-mib", 1), False):
        server = pool.direct_server(*flags)
        outputs = [run(package, {}, "--rpc-server", server.address) for _ in range(2)]
        np.testing.assert_array_equal(*outputs)
        first, second = server.awaits(r"(?s)uploading (.*?):.*uploading (.*?):").groups()
        assert re.fullmatch(r"4\.\d MiB", first)
        assert re.fullmatch("0 bytes" if is_kept else r"4\.\d MiB", second)
    small = pool.direct_server("--max-upload-mib", 3)
    assert "--max-upload-mib" in refusal("run", package, "--rpc-server", small.address)


def test_every_free_device_is_used_even_one_that_comes_late(pool):
    # They are slow enough that building keeps all of them in work, on a busy machine too.
    devices = [pool.stand_in(0.05) for _ in range(3)]
    tuning = pool.tuning("--trials", 10**6)
    eventually(lambda: all(device.calls > 20 for device in devices))
    late = pool.stand_in()
    eventually(lambda: late.calls > 20)
    # One that has several gives one up to a client that has none.
    assert tune(MATMUL, *pool.remote(), "--trials", 3, output="second.json")[0]["trials"] == 3
    assert tuning.poll() is None
    tuning.kill()
    assert len(set(trials())) == len(trials())


def test_a_whole_model_is_tuned_on_several_devices(pool):
    for _ in range(3):
        pool.server()
    model = shared("models/onnx/mnist.onnx")
    tasks = tune(model, *pool.remote(), "--trials", 150, "--threads", 1)
    assert sum(task["trials"] for task in tasks) == 150
    assert [record for record in records() if "failure" in record] == []
    assert '"layouts"' in LOG.read_text()
    library = compiled(model, "--tuning-records", LOG, "--require-records")
    inputs = {"Input3": normal(1, 1, 28, 28)}
    assert_match(run(library, inputs), onnx_runtime(model, inputs))


def test_devices_that_differ_are_noticed(pool):
    odd, usual = pool.stand_in(cores=77), [pool.stand_in(), pool.stand_in()]
    notices = burnish("tune", CONV, "-o", LOG, *pool.remote(), "--trials", 20).stderr
    assert re.search(rf"differ, so 127.0.0.1:{odd.port} is left out: it is .*77 cores", notices)
    assert odd.calls == 0 and sum(device.calls for device in usual) > 0


def test_a_free_device_of_another_kind_starves_no_client(pool):
    devices = [pool.stand_in(), pool.stand_in()]
    pool.stand_in(cores=77)
    pool.tuning("--trials", 10**6)
    eventually(lambda: all(device.calls for device in devices))
    flags = *pool.remote(), "--trials", 2, "--rpc-timeout", 60
    assert tune(MATMUL, *flags, output="second.json")[0]["trials"] == 2


def test_a_server_of_another_version_is_refused(pool):
    pool.stand_in(version=99)
    assert "version 99" in refusal("tune", CONV, "-o", LOG, *pool.remote())


def test_the_queue_goes_by_priority_and_then_by_order(pool):
    pool.start_tracker()
    clients = {}
    for name, priority in ("c", 1), ("gone", 9), ("a", 5), ("d", 1), ("b", 5):
        clients[name] = pool.line()
        clients[name].send(wire.REQUEST, KEY, "", priority)
        pool.awaits_queue(total=0, free=0, pending=len(clients))
    clients.pop("gone").close()
    pool.awaits_queue(total=0, free=0, pending=4)
    server = pool.line()
    for name in "abcde":
        assert server.ask(wire.PUT, KEY, [1234, name]) == 0
    for name, client in clients.items():
        assert client.answer() == [0, ["127.0.0.1", 1234, name]]
    assert server.ask(wire.GET_PENDING_MATCHKEYS) == ["e"]
    assert (server.ask(1), server.ask(2, "stop")) == (0, -1)
    server.close()
    pool.awaits_queue(total=0, free=0)


def test_a_ticket_is_good_once_and_a_direct_client_takes_the_device(pool):
    server = pool.server()
    _, (_, _, ticket) = pool.line().ask(wire.REQUEST, KEY, "", 1)
    assert not pool.session(server, ticket + "x").is_admitted
    session = pool.session(server, ticket)
    assert session.is_admitted and not pool.session(server).is_admitted
    session.close()
    pool.awaits_queue(total=1, free=1)
    assert not pool.session(server, ticket).is_admitted
    assert pool.session(server).is_admitted
    pool.awaits_queue(total=1, free=0)


def test_a_wait_says_what_it_is_for_and_ends(pool):
    server = pool.server()
    holder = pool.tuning("--trials", 10**6)
    eventually(count_lines)
    for remote, what in (pool.remote(), "'board'"), (("--rpc-server", server.address), "using it"):
        message = refusal("run", MATMUL, *remote, "--rpc-timeout", 2)
        assert re.search(rf"note: waiting up to 2 s for .*{what}", message)
        assert re.search(rf"error: timed out .*{what}.*--rpc-timeout", message)
    second = pool.tuning("--trials", 2, log="second.json")
    pool.awaits_queue(total=1, free=0, pending=1)
    holder.kill()
    assert second.wait(120) == 0, messages("second.json")


def test_an_unknown_key_lists_the_known_ones(pool):
    for key in "pi", "phone":
        pool.server(key=key)
    message = refusal("tune", CONV, "-o", LOG, *pool.remote("nope"))
    assert "'nope'" in message and "'phone' and 'pi'" in message
    assert not LOG.exists()


def test_nothing_there_or_the_wrong_thing(pool):
    server = pool.server()
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        port = unheard.getsockname()[1]
        assert f"127.0.0.1:{port}: nothing listens there" in refusal("query", "--port", port)
        assert "nothing listens" in refusal("run", MATMUL, "--rpc-server", f"localhost:{port}")
    assert "'burnish tracker'" in refusal("query", "--port", server.port)
    assert "'burnish server'" in refusal("run", MATMUL, "--rpc-server", pool.tracker.address)


@pytest.mark.parametrize("daemon", ["tracker", "server"])
def test_a_taken_port(pool, daemon):
    taken = pool.start(BURNISH, daemon, "--port", 0).port
    assert f"port {taken} is in use" in refusal(daemon, "--port", taken)
    moved = pool.start(BURNISH, daemon, "--port", taken, "--port-end", min(taken + 99, 65535))
    assert f"port {taken} is taken, so this uses {moved.port}" in moved.log
    first, second = pool.start(BURNISH, daemon), pool.start(BURNISH, daemon)
    assert 9090 <= first.port < second.port <= 9199 and "is taken" in second.log


@pytest.mark.parametrize("host", ["localhost", "::1"])
def test_names_and_ipv6(pool, host):
    try:
        socket.create_server((host, 0), family=socket.getaddrinfo(host, 0)[0][0]).close()
    except OSError:
        pytest.skip(f"this machine has no {host}")
    port = pool.start_tracker("--host", host).port
    pool.server("--host", host)
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    assert tune(MATMUL, "--rpc-tracker", address, "--rpc-key", KEY, "--trials", 2)[0]["trials"] == 2


def test_logs_and_shutdown(pool):
    server = pool.server()
    assert f"burnish server --tracker {pool.tracker.address} --key KEY" in pool.tracker.log
    session = pool.session(server)
    session.ask({"hello": {"version": 2}})
    tasks = Path(f"/proc/{server.process.pid}/task").glob("*/children")
    [worker] = [number for file in tasks for number in file.read_text().split()]
    for daemon in server, pool.tracker:
        daemon.send(signal.SIGTERM)
        assert daemon.process.wait(60) == 0
        assert daemon.log.endswith("shutting down\n")
    assert not Path(f"/proc/{worker}").exists()
    for line in server.log.splitlines():
        assert re.match(r"20\d\d-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z ", line)
