"""A tuning run loses nothing, whatever happens to it or to its worker."""

import contextlib
import os
import pty
import random
import re
import resource
import select
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import saboteur
from harness import BURNISH, burnish
from logs import CONV, LOG, compile_with_log, records, trials, tune

PATIENCE_SECONDS = 300


def command(*flags):
    return [BURNISH, "tune", CONV, "-o", LOG, *map(str, flags)]


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    """A run that is killed cannot clear it."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))


def wait_for_lines(tuner, count):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not LOG.exists() or LOG.read_text().count("\n") < count:
        assert tuner.poll() is None and time.monotonic() < deadline
        time.sleep(0.005)


@contextlib.contextmanager
def tuning_under_way(*flags):
    """A long run that has logged three trials. Its standard error is its worker's too."""
    slowly = command("--trials", 1000, "--min-repeat-ms", 20, *flags)
    with subprocess.Popen(slowly, stderr=subprocess.PIPE) as tuner:
        try:
            wait_for_lines(tuner, 3)
            yield tuner
        finally:
            tuner.kill()


def children(process):
    """Their numbers, and their last arguments."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            if f"\nPPid:\t{process.pid}\n" in (folder / "status").read_text():
                found[int(folder.name)] = (folder / "cmdline").read_text().split("\0")[-2]
    return found


def test_resuming_repeats_no_trial():
    tune(CONV, "--trials", 5)
    first = LOG.read_text()
    tune(CONV, "--trials", 5)
    assert LOG.read_text() == first
    LOG.write_text(first + first[:50])
    assert "cut short" in burnish("tune", CONV, "-o", LOG, "--trials", 12).stderr
    LOG.write_text(LOG.read_text().replace(first[:50] + "\n", ""))
    assert LOG.read_text().startswith(first)
    assert len(trials()) == len(set(trials())) == 12


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_loses_no_trial_and_leaves_no_worker(stop):
    with tuning_under_way() as tuner:
        tuner.send_signal(stop)
        tuner.communicate(timeout=60)  # The pipe closes only when the worker has gone too.
    before = trials()
    assert len(before) >= 2
    tune(CONV, "--trials", len(before) + 2)
    assert trials()[: len(before)] == before
    assert len(set(trials())) == len(trials()) == len(before) + 2


def run_until_killed(trials_to_see, seconds_more):
    """The most trials that the run claimed on its terminal, which shows each as it ends."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command("--trials", 10**6), stderr=theirs, env=environment) as tuner:
        os.close(theirs)
        shown = b""
        while shown.count(b"[Task") < trials_to_see:
            assert select.select([ours], [], [], PATIENCE_SECONDS)[0]
            shown += os.read(ours, 4096)
        time.sleep(seconds_more)
        tuner.kill()
        with contextlib.suppress(OSError):  # When the worker has let go of the terminal too.
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    assert tuner.returncode == -signal.SIGKILL
    return max(map(int, re.findall(rb"Progress: \((\d+)/", shown)), default=0)


def test_fifty_kills_lose_no_finished_trial():
    chance, before, claimed = random.Random(0), [], 0
    LOG.touch()
    for _ in range(50):
        claimed = max(claimed, run_until_killed(chance.choice([0, 1, 4]), chance.uniform(0, 0.15)))
        assert len(trials()) >= claimed
        assert trials()[: len(before)] == before
        before = trials()
    assert claimed >= 50
    assert len(set(before)) == len(before)
    [task] = tune(CONV, "--trials", len(before) + 1)
    assert (task["trials"], task["failed"]) == (len(before) + 1, 0)
    compile_with_log(CONV, "--require-records")


def test_a_full_disk_ends_the_run_with_its_trials_kept():
    tune(CONV, "--trials", 3)
    limit = 8 << 20
    before = trials()
    LOG.write_text(LOG.read_text().ljust(limit - 2000) + "\n")

    def within(size):
        def shrink():
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        more = command("--trials", 20)
        return subprocess.run(more, preexec_fn=shrink, capture_output=True, text=True, check=False)

    # First there is no room for the candidates, and then none for the log.
    for size, place in (1000, "burnish-"), (limit, "records.json"):
        result = within(size)
        assert result.returncode == 1
        assert place in result.stderr and "free some space" in result.stderr
    [task] = tune(CONV, "--trials", 20)
    assert (task["trials"], task["failed"]) == (20, 0)
    burnish("records", "merge", LOG, "-o", LOG)
    assert set(before) < set(trials())
    assert len(trials()) == len(set(trials())) == 20


def test_a_worker_that_is_struck_costs_one_trial():
    blows = "3=SIGSEGV", "6=SIGSTOP", "9=SIGKILL"
    worker = [sys.executable, saboteur.__file__, "none", *blows, "--", str(BURNISH), "worker"]
    tune(CONV, "--worker", shlex.join(worker), "--timeout", 2, "--trials", 12)
    failed = [record for record in records() if "failure" in record]
    assert [record["failure"] for record in failed] == ["crash", "timeout", "memory"]
    assert len(trials()) == 12
    summary = burnish("tune", CONV, "-o", LOG, "--trials", 1).stdout
    assert all(f"1 {cause}" in summary for cause in ("crash", "timeout", "memory"))


def test_a_worker_may_be_killed_at_any_moment():
    blows = 6
    with tuning_under_way("--tasks", 0) as tuner:
        for _ in range(blows):
            time.sleep(random.uniform(0, 0.2))
            for number, word in children(tuner).items():
                if word == "worker":
                    os.kill(number, signal.SIGKILL)
            wait_for_lines(tuner, LOG.read_text().count("\n") + 3)
    failed = [record for record in records() if "failure" in record]
    assert len(failed) <= blows
    assert not any(record.get("default") for record in failed)


def test_two_runs_share_a_log_and_its_budget():
    tuners = [subprocess.Popen(command("--trials", 96, "--seed", seed)) for seed in (1, 2)]
    assert [tuner.wait() for tuner in tuners] == [0, 0]
    assert len(set(trials())) >= 96
    assert len(trials()) < 2 * 96
    assert "skipping" not in compile_with_log(CONV, "--require-records").stderr


def test_tuning_opens_no_socket():
    trap = "void _exit(int); int creat(const char*, int);"
    for name in "socket", "socketpair":
        trap += f'int {name}(void) {{ creat("opened", 0600); _exit(9); }}'
    subprocess.run(
        ["cc", "-shared", "-xc", "-", "-o", "trap.so"], input=trap, text=True, check=True
    )
    environment = os.environ | {"LD_PRELOAD": str(Path("trap.so").resolve())}
    environment["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"

    subprocess.run(command("--trials", 32), env=environment, check=True)
    assert not Path("opened").exists()
    subprocess.run([sys.executable, "-c", "import socket; socket.socket()"], env=environment)
    assert Path("opened").exists()
