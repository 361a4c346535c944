"""Burnish compiles a model to code that is tuned for the machine it runs on.

import burnish

model = burnish.load("resnet50.onnx")
burnish.tune(model, records="records.json", time_budget=60)
module = burnish.compile(model, records="records.json")
[scores] = module.run({"data": image})
"""

import atexit

from burnish import _core, _scratch
from burnish import operators as operators
from burnish._command import find_command
from burnish._compile import compile
from burnish._errors import Error, InputError, InternalError
from burnish._model import Model, Port, load
from burnish._module import CompileSummary, Module, Step, Timing, load_module
from burnish._session import InferenceSession, NodeArg
from burnish._tasks import Config, Task, Trial, extract_tasks
from burnish._tune import StopTuning, TaskReport, TuneReport, tune, tune_graph

__all__ = [
    "CompileSummary",
    "Config",
    "Error",
    "InferenceSession",
    "InputError",
    "InternalError",
    "Model",
    "Module",
    "NodeArg",
    "Port",
    "Step",
    "StopTuning",
    "Task",
    "TaskReport",
    "Timing",
    "Trial",
    "TuneReport",
    "compile",
    "extract_tasks",
    "load",
    "load_module",
    "tune",
    "tune_graph",
]
__version__: str = _core.version

_core.set_command(find_command())
atexit.register(_scratch.remove_all)
atexit.register(_core.end_errands)  # This runs first.
for _kind in Error, InputError, InternalError, StopTuning:  # For tracebacks.
    _kind.__module__ = __name__
