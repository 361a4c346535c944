"""From a model to a module."""

from pathlib import Path

from burnish import _checks, _core
from burnish._checks import PathLike
from burnish._console import console, notice
from burnish._errors import Error
from burnish._model import Model, ModelLike, as_model
from burnish._module import CompileSummary, Module, open_copy
from burnish._scratch import Scratch


def compile(
    model: Model | ModelLike,
    records: PathLike | None = None,
    *,
    target: str | None = None,
    threads: int | None = None,
    require_records: bool = False,
    output: PathLike | None = None,
    header: PathLike | None = None,
    module_name: str = "model",
    device_id: int = 0,
    quiet: bool = False,
) -> Module:
    """Compiles a model, with the best schedules that `tune` has recorded, if any.

    Args:
        model: From `load`, or anything that it takes.
        records: The log that `tune` wrote.
        target: Such as "llvm -mcpu=core-avx2". By default the records' target, or this machine.
        threads: To choose schedules for, and to run on. Give what `tune` was given.
        require_records: Raise an `Error` if a tunable kernel has no record.
        output: Also write this file, as `Module.save` would but without compiling twice.
        header: With a library as `output`, the C header to write for it.
        module_name: The library's names begin with it.
        device_id: Which of the machine's accelerators to run on, if the target has one.
        quiet: Print no notices.
    """
    model = as_model(model)
    threads = _checks.optional(_checks.threads, "threads", threads)
    device_id = _checks.whole("device_id", device_id, least=0)
    scratch = Scratch()
    options = _core.CompileOptions(model._source)
    options.records = _checks.optional(_checks.path, "records", records)
    options.target = _checks.optional(_checks.text, "target", target)
    options.threads = threads
    options.requires_records = bool(require_records)
    options.output = _checks.optional(_checks.path, "output", output) or scratch.path / "module.tar"
    options.header = _checks.optional(_checks.path, "header", header)
    options.module_name = _checks.text("module_name", module_name)

    content = model._source.fingerprint()
    summary = CompileSummary(**_core.compile(options, console(quiet)))
    if records is not None and not quiet:
        notice(
            f"{summary.recorded_kernels} of {summary.tunable_kernels} tunable kernels had a record"
        )
    if output is None:
        module = Module(options.output, threads, device_id, scratch)
    else:
        module = open_copy(options.output, threads, device_id)
    module.summary = summary
    module._compile_to = Recipe(model, content, options.records, summary.target, module_name)
    return module


class Recipe:
    """Compiles a module again, to another file. It must be the same code, so the model must still
    have the fingerprint `content`, and the log is kept as it is now."""

    def __init__(
        self,
        model: Model,
        content: str,
        records: PathLike | None,
        target: str,
        module_name: str = "model",
    ) -> None:
        self._model, self._content = model, content
        self._target, self._module_name = target, module_name
        self._scratch = Scratch()
        self._records = None
        if records is not None:
            self._records = self._scratch.path / "records.json"
            _core.copy_file(Path(records), self._records)

    def __call__(self, output: Path) -> None:
        if self._model._source.fingerprint() != self._content:
            cause = "it has changed since the module was compiled, or its samples or operators have"
            raise Error(self._model._name, cause, "save the module as a .tar, or compile it again")
        options = _core.CompileOptions(self._model._source)
        options.records, options.module_name = self._records, self._module_name
        options.target, options.output = self._target, output
        _core.compile(options, None)
