"""From a model to a log of measured schedules."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, Unpack

from burnish import _checks, _core
from burnish._checks import PathLike
from burnish._console import console
from burnish._measuring import Measuring, measuring
from burnish._model import Model, ModelLike, as_model
from burnish._tasks import Config, Task, Trial, make_trial

Callback = Callable[[Trial], object]


class StopTuning(Exception):
    """Raised by a callback, it has `tune` finish the rounds under way, race, and return."""


@dataclass(frozen=True)
class TaskReport:
    """What the log now says of one task, earlier runs included."""

    name: str
    uses: int
    trials: int
    failed: int
    default_ms: float | None
    best_ms: float | None
    best_gflops: float | None
    schedule: str | None
    problem: str | None
    """Why there is no valid result, if there is none."""


@dataclass(frozen=True)
class TuneReport:
    """What a run came to. Printed, it is the table of `burnish tune`."""

    tasks: list[TaskReport]
    seconds: float
    model_ms: float | None
    """The whole model's time, if it has raced as it now stands."""
    default_ms: float | None
    """The untuned model's, in that race."""
    _table: str = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._table.rstrip("\n")


def _callback(name: str, value: Callback) -> Callback:
    if not callable(value):
        raise TypeError(f"{name} must be callable, not {type(value).__name__}")
    return value


def _options(
    model: Model, records: PathLike, target: str | None, threads: int | None
) -> _core.TuneOptions:
    options = _core.TuneOptions(model._source)
    options.output = _checks.path("records", records)
    options.target = "llvm" if target is None else _checks.text("target", target)
    options.threads = _checks.optional(_checks.threads, "threads", threads)
    return options


def _select(options: _core.TuneOptions, model: Model, tasks: object, has_target: bool) -> None:
    """Tasks are numbered for one target, so they bring it with them."""

    def number(name: str, task: object) -> int:
        nonlocal has_target
        if not isinstance(task, Task):
            return _checks.whole(name, task, least=0)
        if task._model is not model:
            raise ValueError(
                f"{name} is of another model; give the Model that it was extracted from"
            )
        if not has_target:
            options.target, has_target = task.target, True
        if _core.resolve_target(options.target, options.threads) != task.target:
            raise ValueError(f"{name} was extracted for another target, '{task.target}'")
        return task.index

    if not (numbers := _checks.each(number, "tasks", tasks)):
        raise ValueError("tasks is empty; leave it out to tune them all")
    options.tasks = ",".join(map(str, numbers))


def _run(
    options: _core.TuneOptions, callbacks: Iterable[Callback], quiet: bool, how: Measuring
) -> TuneReport:
    listeners = _checks.each(_callback, "callbacks", callbacks)

    def tell(task: str, flops: int, family: str, knobs: dict[str, int], ms: float | str) -> bool:
        trial, has_enough = make_trial(task, flops, Config(family, knobs), ms), False
        for listener in listeners:
            try:
                listener(trial)
            except StopTuning:
                has_enough = True
        return has_enough

    with measuring(options, how):
        tasks, seconds, model_ms, default_ms, table = _core.tune(options, tell, console(quiet))
    return TuneReport([TaskReport(*task) for task in tasks], seconds, model_ms, default_ms, table)


def tune(
    model: Model | ModelLike,
    records: PathLike,
    *,
    target: str | None = None,
    threads: int | None = None,
    trials: int | None = None,
    time_budget: float | None = None,
    early_stopping: int | None = None,
    tuner: Literal["xgb", "ga", "random", "gridsearch"] = "xgb",
    tasks: Iterable[Task | int] | None = None,
    learn_from: PathLike | None = None,
    callbacks: Iterable[Callback] = (),
    quiet: bool = False,
    **how: Unpack[Measuring],
) -> TuneReport:
    """Measures schedules and layouts for a model, and appends what it learns to a log.

    With no budget, it ends when more trials no longer pay. Ctrl-C raises KeyboardInterrupt, and the
    log keeps every trial that had finished.

    Args:
        model: From `load`, or anything that it takes.
        records: The log. One that exists is resumed.
        target: By default, the machine that measures.
        threads: To tune for. By default, that machine's physical cores.
        trials: Over all the tasks, with those already in the log.
        time_budget: Seconds for the whole call.
        early_stopping: A task ends after this many trials with no gain.
        tuner: How to choose what to try.
        tasks: Tune only these, from `extract_tasks` or by number, in the layouts that they have.
        learn_from: Another log to start from, even of another model or machine.
        callbacks: Each is called with each `Trial`, on the calling thread, once it is in the log.
        quiet: Print no progress and no notices.
        number: The fewest calls in a sample. Default: 1.
        repeat: Samples in a trial. Default: 5, or 2 for a clear loser.
        min_repeat_ms: The shortest sample. Default: 1.
        timeout: Seconds after which a candidate has failed. Default: 10.
        parallel: Threads that build candidates.
        seed: For the tuner and the test inputs.
        worker: What starts the worker, such as ["ssh", "board", "burnish-runtime", "worker"].
        rpc_tracker: "HOST:PORT", to use the devices that it has of `rpc_key`.
        rpc_server: "HOST:PORT", to use this one device.
        rpc_priority: A higher one goes first in the tracker's queue.
        rpc_timeout: Seconds to wait with no device or node. Default: 120.
        secret_file: The pool's secret. `insecure` goes beyond loopback without one.
        ray_address: Build and measure on this Ray cluster, such as "auto".
        ray_nodes: The most of its nodes to take. Default: all that are alike.
    """
    model = as_model(model)
    options = _options(model, records, target, threads)
    options.set_budget(
        _checks.optional(_checks.whole, "trials", trials),
        _checks.optional(_checks.duration, "time_budget", time_budget),
        _checks.optional(_checks.whole, "early_stopping", early_stopping),
    )
    options.tuner = _checks.text("tuner", tuner)
    options.seed_records = _checks.optional(_checks.path, "learn_from", learn_from)
    if tasks is not None:
        _select(options, model, tasks, has_target=target is not None)
    return _run(options, callbacks, quiet, how)


def tune_graph(
    model: Model | ModelLike,
    records: PathLike,
    *,
    target: str | None = None,
    threads: int | None = None,
    callbacks: Iterable[Callback] = (),
    quiet: bool = False,
    **how: Unpack[Measuring],
) -> TuneReport:
    """Runs the graph tuner alone: chooses all the layouts together, and races the whole model.

    It goes by the schedules that the log has, so tune the tasks first. `tune` does both by itself,
    unless it is given `tasks`. A log's layouts are chosen once. The arguments are as for `tune`,
    except that the target is by default the log's.
    """
    model = as_model(model)
    if target is None:
        target = _core.target_of_log(_checks.path("records", records))
    options = _options(model, records, target, threads)
    options.only_layouts = True
    return _run(options, callbacks, quiet, how)
