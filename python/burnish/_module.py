"""Compiled models."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from burnish import _checks, _core
from burnish._arrays import Array, Inputs, Intake, numpy_type
from burnish._checks import PathLike
from burnish._errors import Error
from burnish._model import Port, signature_of
from burnish._scratch import Scratch

_MOST_COPIED_BYTES = 2**30


@dataclass(frozen=True)
class CompileSummary:
    """What compiling came to."""

    target: str
    kernels: int
    tunable_kernels: int
    recorded_kernels: int
    """Those of the tunable ones that had a record."""
    borrowing_kernels: int
    """Those that had none, and took a similar kernel's schedule."""
    weights_bytes: int
    arena_bytes: int
    rms_errors: dict[str, float]
    """If `calibration_data` quantised the model: each output's error over it, as a share of the
    float32 output. Otherwise empty."""


@dataclass(frozen=True)
class Timing:
    """The time of one run, over a benchmark's samples."""

    mean_ms: float
    median_ms: float
    std_ms: float
    min_ms: float
    max_ms: float

    def __str__(self) -> str:
        return f"{self.median_ms:.4g} ms (from {self.min_ms:.4g} to {self.max_ms:.4g})"


@dataclass(frozen=True)
class Step:
    """One call of a kernel, in a profile."""

    name: str
    """The model's node."""
    kernel: str
    schedule: str
    flops: int
    """At the typical sizes."""
    median_ms: float


class Module:
    """A compiled model, from `compile` or `load_module`.

    Any number of threads may use one at once, and so may a forked child, unless its parent has
    compiled or run for a GPU. One that was compiled for another machine can only be saved.
    """

    summary: CompileSummary | None = None
    """None for a module that was loaded, or found in the cache."""

    def __init__(self, file: Path, threads: int | None, device_id: int, scratch: Scratch | None):
        self._file, self._scratch = file, scratch
        self._compile_to: Callable[[Path], object] | None = None
        self._loaded: _core.Runner | Error
        try:
            self._loaded = _core.Runner(file, threads, device_id)
        except Error as refusal:
            self._loaded = refusal.with_traceback(None)
            return
        self._intake = Intake(self.inputs)
        self._bfloat16_outputs = [i for i, x in enumerate(self.outputs) if x.dtype == "bfloat16"]

    @property
    def _runner(self) -> _core.Runner:
        if isinstance(self._loaded, Error):
            cause = f"it cannot run here ({self._loaded.cause})"
            raise Error("the module", cause, "save it, and load it where it can run")
        return self._loaded

    @property
    def inputs(self) -> list[Port]:
        return [Port(*port) for port in self._runner.inputs()]

    @property
    def outputs(self) -> list[Port]:
        """A size that is known only at run time is "?"."""
        return [Port(*port) for port in self._runner.outputs()]

    @property
    def target(self) -> str:
        return self.summary.target if self.summary else self._runner.target()

    @property
    def threads(self) -> int:
        """That each run uses."""
        return self._runner.threads()

    def run(self, inputs: Inputs = None) -> list[Array]:
        """Runs the model without the GIL, and returns its outputs, which are the caller's to keep.

        Args:
            inputs: A dict by name, a list in the model's order, or the one array of a model with
                one input. An array is NumPy's, or anything in CPU memory that speaks DLPack. It is
                copied only if it is not contiguous, and never converted to another type.

        Raises:
            InputError: A name, a type or a shape is not the model's.
        """
        outputs = self._runner.run(self._intake.arrays(inputs))
        for i in self._bfloat16_outputs:
            outputs[i] = outputs[i].view(numpy_type("bfloat16"))
        return outputs

    def benchmark(
        self,
        inputs: Inputs = None,
        *,
        number: int = 1,
        repeat: int = 10,
        min_repeat_ms: float = 0,
    ) -> Timing:
        """Times the model after a warm-up, leaving Python out.

        Args:
            inputs: As for `run`. Those that are not given are random, at their typical sizes.
            number: The runs that one sample averages.
            repeat: The number of samples.
            min_repeat_ms: `number` grows until a sample lasts this long.
        """
        times = self._runner.time(
            self._intake.arrays(inputs, may_lack=True),
            _checks.whole("number", number),
            _checks.whole("repeat", repeat),
            _checks.duration("min_repeat_ms", min_repeat_ms, may_be_zero=True),
        )
        return Timing(*times)

    def profile(self, inputs: Inputs = None, *, repeat: int = 10) -> list[Step]:
        """Times each kernel over `repeat` runs. The inputs are as for `benchmark`."""
        steps, runs_ms = self._runner.profile(
            self._intake.arrays(inputs, may_lack=True), _checks.whole("repeat", repeat)
        )
        return [
            Step(*step, statistics.median(run[i] for run in runs_ms))
            for i, step in enumerate(steps)
        ]

    def save(self, path: PathLike) -> None:
        """Writes a package (.tar) or a library (.so, .dll, .dylib or .a), whole or not at all.

        Any form but the module's own takes compiling the model again, so a module that was loaded
        can be saved only as what it is.
        """
        path = _checks.path("path", path)
        is_copy = path.suffix == self._file.suffix and _is_whole(self._file)
        if self._compile_to and not (is_copy and path.suffix == ".tar"):
            self._compile_to(path)
        elif is_copy:
            _core.copy_file(self._file, path)
        else:
            cause = "a loaded module can be saved only as the one file that it was"
            raise Error(str(path), cause, "compile the model again, with this `output`")

    def __repr__(self) -> str:
        if isinstance(self._loaded, Error):
            return f"<burnish.Module for {self.target}>"
        return f"<burnish.Module {signature_of(self.inputs, self.outputs)}>"


def _is_whole(file: Path) -> bool:
    return file.is_file() and not Path(f"{file}.params").exists()


def open_copy(file: Path, threads: int | None, device_id: int) -> Module:
    """Writing over a library that is mapped kills the process, so the module gets its own."""
    if not _is_whole(file) or file.stat().st_size > _MOST_COPIED_BYTES:
        return Module(file.absolute(), threads, device_id, None)
    scratch = Scratch()
    _core.copy_file(file, copy := scratch.file(file.name, str(file)))
    return Module(copy, threads, device_id, scratch)


def load_module(path: PathLike, *, threads: int | None = None, device_id: int = 0) -> Module:
    """Loads a package or a shared library that Burnish compiled. Its code will run: trust it.

    Args:
        path: What `Module.save` or `burnish compile` wrote, or the folder of an unpacked package.
        threads: That each run uses. By default, the physical cores that the process may use.
        device_id: Which of the machine's accelerators to use, if the module needs one.
    """
    file = _checks.path("path", path)
    threads = _checks.optional(_checks.threads, "threads", threads)
    module = open_copy(file, threads, _checks.whole("device_id", device_id, least=0))
    if isinstance(refusal := module._loaded, Error):
        where = refusal.where.replace(str(module._file), str(file))
        raise type(refusal)(where, refusal.cause, refusal.cure)
    return module
