"""One peer's process: `python -m bench.gpu.peer ENGINE NETWORK PRECISION FOLDER DEVICE`.

It writes its output to FOLDER, says "ready", and then answers each line with a median time in ms.
A call starts and ends with arrays on the host, as Burnish's does.
"""

import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bench.gpu import networks

CALLS = 50
Call = Callable[[], Any]


def pytorch(name: str, precision: str, _folder: Path, device: str) -> Call:
    """cuDNN's fastest algorithms, with batch norms folded and the kernels in one CUDA graph."""
    import torch

    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    torch.set_grad_enabled(False)
    dtype = torch.float16 if precision == "fp16" else torch.float32
    given = torch.from_numpy(networks.example(name))
    module, x = networks.module(name), given.to(device)
    layout = torch.channels_last if precision == "fp16" else torch.contiguous_format
    if given.is_floating_point():
        from torch.fx.experimental.optimization import fuse

        module = fuse(module).to(memory_format=layout)  # type: ignore[call-overload,unused-ignore]
    module.to(device, dtype)

    def forward() -> Any:
        return module(x.to(dtype, memory_format=layout) if x.is_floating_point() else x).float()

    if device == "cpu":
        return lambda: forward().numpy()

    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            forward()
    torch.cuda.synchronize()
    with torch.cuda.graph(graph):
        y = forward()

    # The graph has only the addresses of the weights, so the call must keep them alive.
    def call(_weights: Any = module) -> Any:
        x.copy_(given)
        graph.replay()
        return y.cpu().numpy()

    return call


def onnxruntime(name: str, precision: str, folder: Path, _device: str) -> Call:
    import onnxruntime as ort

    provider = "CUDAExecutionProvider"
    if provider not in ort.get_available_providers() or precision != "fp32":
        sys.exit(0)
    session = ort.InferenceSession(folder / f"{name}.onnx", providers=[(provider, {"use_tf32": 0})])
    if session.get_providers()[0] != provider:
        sys.exit(f"{provider} did not load")
    inputs = {networks.INPUT: networks.example(name)}
    return lambda: session.run(None, inputs)[0]


ENGINES = {"PyTorch": pytorch, "ONNX Runtime": onnxruntime}


def main(engine: str, name: str, precision: str, folder: str, device: str) -> None:
    call = ENGINES[engine](name, precision, Path(folder), device)
    np.save(Path(folder) / f"{engine}.npy", call())
    print("ready", flush=True)
    for _ in sys.stdin:
        times = []
        for _ in range(CALLS if device == "cuda" else 1):
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
        print(1000 * statistics.median(times), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
