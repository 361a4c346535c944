"""A pool loses no trial and leaks no lease, whatever dies or freezes."""

import contextlib
import random
import signal
import time
from pathlib import Path

from harness import BURNISH, assert_match, compiled, onnx_runtime, run
from logs import LOG, records, trials, tune
from networks import small_network
from pools import KEY, count_lines, messages

from bench.pool import wire
from bench.pool.daemons import eventually


def test_fifty_blows(pool):
    chance, budget = random.Random(0), 260
    daemons = [pool.server() for _ in range(3)] + [pool.tracker]
    states = ["well"] * len(daemons)

    def revive(i):
        if states[i] == "frozen":
            daemons[i].send(signal.SIGCONT)
        elif states[i] == "dead":
            daemons[i].process.wait()
            is_tracker = daemons[i] is pool.tracker
            daemons[i] = (
                pool.start_tracker(port=daemons[i].port) if is_tracker else pool.server(waits=False)
            )
        states[i] = "well"

    tuning = pool.tuning("--trials", budget, "--min-repeat-ms", 5, "--threads", 1)
    eventually(count_lines)
    logged = ""
    for _ in range(50):
        victim = chance.choice([i for i, state in enumerate(states) if state == "well"])
        blow = chance.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP])
        daemons[victim].send(blow)
        states[victim] = "frozen" if blow == signal.SIGSTOP else "dead"
        # So that even a fast machine has trials left for the last blow.
        lines = count_lines()
        with contextlib.suppress(TimeoutError):
            eventually(lambda lines=lines: count_lines() > lines + 1, chance.uniform(0.1, 0.5))
        while states.count("well") < chance.choice([2, 3, 4]):
            revive(chance.randrange(len(daemons)))
        assert tuning.poll() is None, messages()
        assert LOG.read_text().startswith(logged)
        logged = LOG.read_text()
    for i in range(len(daemons)):
        revive(i)

    assert tuning.wait(600) == 0, messages()
    assert "lost the server" in messages()
    assert LOG.read_text().startswith(logged)
    assert len(trials()) == len(set(trials())) == budget
    assert [record for record in records() if "failure" in record] == []
    pool.awaits_queue(total=3, free=3)


def test_a_server_that_stays_frozen_is_replaced_and_no_schedule_is_blamed(pool):
    frozen = pool.server()
    tuning = pool.tuning("--trials", 24, "--timeout", 5, "--min-repeat-ms", 10)
    eventually(count_lines)
    frozen.send(signal.SIGSTOP)
    pool.server()
    assert tuning.wait(300) == 0
    assert f"lost the server at {frozen.address}: it fell silent" in messages()
    assert len(trials()) == 24 and all("failure" not in record for record in records())
    pool.awaits_queue(total=1, free=1)
    frozen.send(signal.SIGCONT)
    pool.awaits_queue(total=2, free=2)


def test_the_devices_of_clients_that_have_gone_are_free_within_ten_seconds(pool):
    """One is killed, one freezes, as if its cable were cut, and one never takes up its grant."""
    clients = []
    for log in "killed.json", "frozen.json":
        pool.server(key=log)
        clients.append(pool.tuning("--trials", 10**6, "--min-repeat-ms", 20, log=log, key=log))
        eventually(lambda log=log: count_lines(log))
    pool.server()
    pool.line().ask(wire.REQUEST, KEY, "", 1)
    clients[0].kill()
    clients[1].send_signal(signal.SIGSTOP)
    assert pool.query()["queues"]["frozen.json"]["free"] == 0
    time.sleep(10)
    assert [queue["free"] for queue in pool.query()["queues"].values()] == [1, 1, 1]

    lines = count_lines("frozen.json")
    clients[1].send_signal(signal.SIGCONT)
    eventually(lambda: count_lines("frozen.json") > lines + 2)
    assert '"failure"' not in Path("frozen.json").read_text()


def test_a_server_waits_for_its_tracker_and_finds_it_again(pool):
    port = pool.start_tracker().port
    for _ in range(2):
        pool.tracker.send(signal.SIGKILL)
        pool.tracker.process.wait()
        server = pool.server(waits=False)
        server.awaits("nothing listens there.*trying again")
        pool.start_tracker(port=port)
    pool.awaits_queue(total=2, free=2)
    m = small_network()
    assert_match(
        run(compiled(m.save()), m.feeds, *pool.remote()), onnx_runtime("model.onnx", m.feeds)
    )


def test_a_run_whose_devices_never_return_keeps_its_trials(pool):
    server = pool.server()
    tuning = pool.tuning("--trials", 10**6, "--rpc-timeout", 1)
    eventually(lambda: count_lines() > 3)
    server.send(signal.SIGKILL)
    assert tuning.wait(120) == 1
    assert "timed out" in messages()
    done = trials()
    pool.server()
    assert pool.tuning("--trials", len(done) + 3).wait(120) == 0
    assert trials()[: len(done)] == done and len(set(trials())) == len(done) + 3


def test_servers_that_die_together_blame_no_schedule(pool):
    servers = [pool.server() for _ in range(14)]
    tuning = pool.tuning("--trials", 10**6, "--min-repeat-ms", 20, "--rpc-timeout", 1)
    eventually(lambda: messages().count("note: using") == 14)
    for server in servers:
        server.send(signal.SIGKILL)
    assert tuning.wait(120) == 1
    assert "timed out" in messages() and '"failure"' not in LOG.read_text()


def test_a_server_whose_worker_will_not_start_says_so(pool):
    pool.server("--worker", f"sh -c 'test ! -e broken && exec {BURNISH} worker'")
    Path("broken").touch()
    assert pool.tuning("--rpc-timeout", 1).wait(120) == 1
    assert "the worker did not answer" in messages() and not count_lines()


def test_a_device_with_no_room_is_left_out_and_one_with_little_is_used(pool):
    pool.server("--max-upload-mib", 0)
    assert pool.tuning("--trials", 8).wait(120) == 1
    assert "--max-upload-mib" in messages()
    pool.server("--max-upload-mib", 17)  # The probe of its memory takes 16.
    flags = *pool.remote(), "--trials", 16
    [task] = tune("op:matmul,m=16,n=512,k=1024", *flags)
    assert (task["trials"], task["failed"]) == (16, 0)
