"""`import burnish`: tasks, trials and tuning."""

import contextlib
import io
import os
import pty
import re
import signal
import sys
import threading
from pathlib import Path

import logs
import psutil
import pytest
from harness import assert_match, onnx_runtime
from logs import CONV, LOG
from networks import small_network
from package import burnish, environment, start_script
from pools import KEY, count_lines

from bench.pool.daemons import eventually

MATMUL = "op:matmul,m=32,n=64,k=64"


def test_the_short_way(capsys):
    m = small_network()
    model = burnish.load(m.save())
    report = burnish.tune(model, records=LOG, trials=6, threads=1)
    assert sum(task.trials for task in report.tasks) == len(logs.trials()) == 6
    assert "The log has 6 trials" in str(report)
    module = burnish.compile(model, records=LOG, require_records=True)
    assert_match(module.run(m.feeds), onnx_runtime("model.onnx", m.feeds))
    printed, messages = capsys.readouterr()
    assert printed == ""
    assert "GFLOPS | Progress:" in messages
    assert f"{module.summary.tunable_kernels} tunable kernels had a record" in messages

    # The command makes the same library of that log, even once it is gone from Python.
    library = logs.library_with_log("model.onnx")
    LOG.unlink()
    module.save("m.so")
    assert Path("m.so").read_bytes() == library


def test_the_long_way(capsys):
    model = burnish.load(CONV)
    [task] = [x for x in burnish.extract_tasks(model, threads=1) if "conv" in x.name]
    assert (task.index, task.uses, task.flops) == (logs.main_task(), 1, 2 * 14 * 14 * 32 * 48 * 9)
    config = task.space[len(task.space) // 2]
    assert all(x in task.knobs()[config.family][knob] for knob, x in config.knobs.items())
    trial = task.measure(burnish.Config(config.family, config.knobs))
    assert (trial.config, trial.error) == (config, None)
    assert trial.gflops == pytest.approx(task.flops / trial.ms / 1e6)
    assert os.listdir() == []

    seen = []
    note = [lambda trial: seen.append((trial.config, threading.current_thread()))]
    burnish.tune(model, LOG, tasks=[task], tuner="gridsearch", trials=4, callbacks=note, quiet=True)
    assert seen == [(config, threading.current_thread()) for config in task.space[:4]]
    assert {record["key"] for record in logs.records()} == {task.key}
    assert not any("layouts" in line for line in logs.lines())

    burnish.tune_graph(model, LOG, threads=1, quiet=True)
    assert any(line.get("layouts") for line in logs.lines())
    assert capsys.readouterr() == ("", "")


def test_the_graph_tuner_takes_the_target_of_the_log():
    model = burnish.load(CONV)
    tasks = burnish.extract_tasks(model, target="llvm -mcpu=x86-64-v2", threads=1)
    burnish.tune(model, LOG, tasks=tasks, trials=4, quiet=True)
    burnish.tune_graph(model, LOG, quiet=True)
    assert any(line.get("layouts") for line in logs.lines())
    assert {record["target"] for record in logs.records()} == {tasks[0].target}


def test_a_schedule_that_fails_is_a_trial_with_an_error():
    [task] = burnish.extract_tasks("op:matmul,m=256,n=256,k=256")
    trial = task.measure(task.space[0], number=10**6, timeout=0.3)
    assert trial.ms is None
    assert trial.error.startswith("timeout")


def test_a_callback_can_end_a_run_well_or_badly():
    def raising(error):
        def callback(_):
            raise error

        return {"callbacks": [callback], "trials": 1000, "threads": 1}

    with pytest.raises(ZeroDivisionError, match="mine"):
        burnish.tune(CONV, LOG, **raising(ZeroDivisionError("mine")))
    assert len(logs.trials()) == 1
    assert psutil.Process().children() == []

    report = burnish.tune(CONV, LOG, **raising(burnish.StopTuning))
    assert len(logs.trials()) <= 1 + 16
    assert any(task.best_ms for task in report.tasks)


@pytest.mark.parametrize(
    ("options", "kind", "complaint"),
    [
        ({"trials": 0}, ValueError, "trials must be from 1"),
        ({"trials": 1.5}, TypeError, "trials must be an int, not float"),
        ({"time_budget": float("nan")}, ValueError, "time_budget must be above 0"),
        ({"tuner": "oracle"}, burnish.Error, "`tuner`: there is no tuner called 'oracle'"),
        ({"tasks": [7]}, burnish.Error, "there is no task 7"),
        ({"tasks": []}, ValueError, "tasks is empty"),
        ({"callbacks": [3]}, TypeError, r"callbacks\[0\] must be callable"),
        ({"n_trial": 3}, TypeError, "unexpected keyword argument 'n_trial'"),
        ({"rpc_key": "board"}, burnish.Error, "`rpc_key`: it is for a tracker"),
        ({"worker": ["absent-program"]}, burnish.Error, "cannot start it"),
        ({"worker": ["a"], "ray_address": "auto"}, ValueError, "both say where to measure"),
        ({"ray_nodes": 2}, ValueError, "add ray_address"),
    ],
)
def test_wrong_options_are_refused_before_the_log_is_touched(options, kind, complaint):
    with pytest.raises(kind, match=complaint):
        burnish.tune(MATMUL, LOG, **options)
    assert not LOG.exists()


def test_a_task_keeps_to_its_model_and_target():
    model = burnish.load(MATMUL)
    [task] = burnish.extract_tasks(model, threads=1)
    with pytest.raises(ValueError, match="is of another model"):
        burnish.tune(CONV, LOG, tasks=[task])
    with pytest.raises(ValueError, match="for another target"):
        burnish.tune(model, LOG, tasks=[task], threads=2)
    with pytest.raises(ValueError, match="not in the space"):
        task.measure(burnish.Config("contraction", {"rows": 999}))


def test_ray_is_named_when_it_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(ModuleNotFoundError, match=r"burnish\[ray\]"):
        burnish.tune(MATMUL, LOG, ray_address="auto")


def test_a_pool_measures_for_python(pool, capsys):
    pool.server()
    threads = set()
    note = [lambda _: threads.add(threading.current_thread())]
    burnish.tune(
        MATMUL, LOG, trials=3, rpc_tracker=pool.tracker.address, rpc_key=KEY, callbacks=note
    )
    assert len(logs.trials()) == 3
    assert threads == {threading.current_thread()}
    assert "note: using the server at" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("work", "is_under_way"),
    [
        (f"burnish.tune({CONV!r}, 'records.json', trials=10**6)", lambda _: count_lines() >= 3),
        # The worker would be busy for hours.
        (
            f"burnish.tune({CONV!r}, 'records.json', number=10**9, timeout=10**6)",
            lambda script: any(sum(x.cpu_times()[:2]) > 0.7 for x in script.children()),
        ),
        (
            f"burnish.compile({MATMUL!r}).benchmark(number=10**9)",
            lambda script: sum(script.cpu_times()[:2]) > 1,
        ),
    ],
    ids=["trials", "sample", "benchmark"],
)
def test_ctrl_c_is_a_keyboard_interrupt(work, is_under_way):
    Path("tmp").mkdir()
    code = f"""
        import os, signal
        import burnish, psutil

        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            {work}
        except KeyboardInterrupt:
            print(psutil.Process().children(), burnish.compile({MATMUL!r}).summary.kernels)
    """

    def has_begun():
        with contextlib.suppress(psutil.NoSuchProcess):
            return is_under_way(psutil.Process(script.pid))

    with start_script(code, env=environment(TMPDIR="tmp")) as script:
        try:
            eventually(has_begun, 120)
            finished = count_lines()
            script.send_signal(signal.SIGINT)
            printed, messages = script.communicate(timeout=120)
        finally:
            script.kill()
    assert (script.returncode, printed) == (0, "[] 1\n"), messages
    assert os.listdir("tmp") == []
    if finished:
        assert len(logs.lines()) >= finished
        assert not any("failure" in record for record in logs.records())


def without_notices(shown):
    """A busy machine gets one."""
    return re.sub(r"note: .*\n", "", shown)


def test_a_terminal_has_one_line_redrawn(monkeypatch):
    ours, theirs = pty.openpty()
    monkeypatch.setenv("TERM", "xterm")
    with open(theirs, "w") as terminal, contextlib.redirect_stderr(terminal):
        burnish.tune(MATMUL, LOG, trials=3, tasks=[0])
    received = b""
    with contextlib.suppress(OSError):  # That is how a closed terminal ends.
        while more := os.read(ours, 4096):
            received += more
    os.close(ours)
    shown = without_notices(received.decode())
    assert all(f"({done}/3)" in shown for done in (1, 2, 3))
    assert shown.startswith("\r\x1b[K[Task")
    assert shown.count("\n") == 1


def test_a_notebook_has_one_line_redrawn_without_escapes():
    stream = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})()
    with contextlib.redirect_stderr(stream):
        burnish.tune(MATMUL, LOG, trials=3, tasks=[0])
    shown = without_notices(stream.getvalue())
    assert all(f"({done}/3)" in shown for done in (1, 2, 3))
    assert (shown.count("\n"), shown.count("\x1b")) == (1, 0)
