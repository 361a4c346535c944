"""A model's tasks, their spaces, and single trials."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Unpack

from burnish import _checks, _core
from burnish._console import console
from burnish._measuring import Measuring, measuring
from burnish._model import Model, ModelLike, as_model


@dataclass(frozen=True)
class Config:
    """A schedule: all the decisions about one kernel."""

    family: str
    knobs: dict[str, int]
    estimate_ms: float | None = field(default=None, compare=False)
    """The analytic model's guess, for one that comes from `Task.space`."""

    def __hash__(self) -> int:
        return hash((self.family, frozenset(self.knobs.items())))

    def __str__(self) -> str:
        return " ".join([self.family, *(f"{knob}={value}" for knob, value in self.knobs.items())])


@dataclass(frozen=True)
class Trial:
    """A schedule that was built, checked against the reference, and timed."""

    task: str
    """Its name."""
    config: Config
    ms: float | None
    """None if it failed, as `gflops` is."""
    gflops: float | None
    error: str | None
    """Why it failed, such as "timeout: no answer in 10 s"."""


def make_trial(task: str, flops: int, config: Config, outcome: float | str) -> Trial:
    if isinstance(outcome, str):
        return Trial(task, config, None, None, outcome)
    return Trial(task, config, outcome, flops / outcome * 1e-6 if outcome else float("inf"), None)


@dataclass(frozen=True, eq=False)
class Task:
    """A distinct kernel that has more than one schedule. Layers that are alike share one."""

    index: int
    """Its place among the model's tasks."""
    name: str
    key: str = field(repr=False)
    """That of its records."""
    uses: int
    """How often the model calls it."""
    flops: int
    """Of one use."""
    _model: Model = field(repr=False)
    _all: _core.Tasks = field(repr=False)

    @property
    def target(self) -> str:
        """In full, with the number of threads."""
        return self._all.target

    @cached_property
    def space(self) -> tuple[Config, ...]:
        """Every valid schedule: the untuned default, and then the others by their estimates."""
        return tuple(Config(*config) for config in self._all.space(self.index))

    def knobs(self) -> dict[str, dict[str, list[int]]]:
        """The values that each knob takes in the space, by family."""
        found: dict[str, dict[str, set[int]]] = {}
        for config in self.space:
            family = found.setdefault(config.family, {})
            for knob, value in config.knobs.items():
                family.setdefault(knob, set()).add(value)
        return {
            family: {knob: sorted(values) for knob, values in knobs.items()}
            for family, knobs in found.items()
        }

    def measure(self, config: Config, *, quiet: bool = False, **how: Unpack[Measuring]) -> Trial:
        """Tries one schedule of the space in a worker process, as `tune` would, and logs nothing.

        A schedule that fails gives a trial with an `error`. `how` is as for `tune`.
        """
        if _checks.instance("config", config, Config) not in self.space:
            raise ValueError(f"'{config}' is not in the space of task {self.index}")
        options = _core.TuneOptions(self._model._source)
        options.target = self.target
        with measuring(options, how):
            outcome = self._all.measure(
                self.index, self.space.index(config), options, console(quiet)
            )
        return make_trial(self.name, self.flops, config, outcome)


def extract_tasks(
    model: Model | ModelLike, *, target: str = "llvm", threads: int | None = None
) -> list[Task]:
    """What `tune` would tune, in the order of the tasks' first uses."""
    model = as_model(model)
    options = _core.TuneOptions(model._source)
    options.target = _checks.text("target", target)
    options.threads = _checks.optional(_checks.threads, "threads", threads)
    tasks = _core.extract_tasks(options)
    return [Task(i, *fields, model, tasks) for i, fields in enumerate(tasks.describe())]
