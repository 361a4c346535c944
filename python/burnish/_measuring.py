"""What every function that measures takes: where to measure, and how."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import TypedDict

from burnish import _checks, _core
from burnish._checks import PathLike

_USUAL_WAIT_SECONDS = 120


class Measuring(TypedDict, total=False):
    """Each is the `burnish tune` flag of its name, but for the last two. `tune` describes them."""

    number: int
    repeat: int | None
    min_repeat_ms: float
    timeout: float
    parallel: int | None
    seed: int
    worker: Sequence[str]
    rpc_tracker: str | None
    rpc_key: str | None
    rpc_server: str | None
    rpc_priority: int
    rpc_timeout: float
    secret_file: PathLike | None
    insecure: bool
    ray_address: str | None
    ray_nodes: int | None


def _use_pool(options: _core.TuneOptions, given: Measuring, wait_seconds: float) -> None:
    options.use_pool(
        _checks.optional(_checks.text, "rpc_tracker", given.get("rpc_tracker")),
        _checks.optional(_checks.text, "rpc_key", given.get("rpc_key")),
        _checks.optional(_checks.text, "rpc_server", given.get("rpc_server")),
        _checks.whole("rpc_priority", given.get("rpc_priority", 1), least=-(10**6)),
        wait_seconds,
        _checks.optional(_checks.path, "secret_file", given.get("secret_file")),
        bool(given.get("insecure")),
    )


@contextlib.contextmanager
def measuring(options: _core.TuneOptions, given: Measuring) -> Iterator[None]:
    """Completes the options. They are good until the block ends."""
    if unknown := sorted(given.keys() - Measuring.__annotations__.keys()):
        raise TypeError(f"got an unexpected keyword argument {unknown[0]!r}")
    places = [x for x in ("worker", "rpc_tracker", "rpc_server", "ray_address") if given.get(x)]
    if len(places) > 1:
        raise ValueError(f"{places[0]} and {places[1]} both say where to measure; give one")
    options.set_measuring(
        _checks.whole("number", given.get("number", 1)),
        _checks.duration("min_repeat_ms", given.get("min_repeat_ms", 1), may_be_zero=True),
        _checks.optional(_checks.whole, "repeat", given.get("repeat")),
        _checks.duration("timeout", given.get("timeout", 10)),
    )
    options.parallel = _checks.optional(_checks.threads, "parallel", given.get("parallel"))
    options.seed = _checks.whole("seed", given.get("seed", 0), least=0, most=2**63 - 1)
    options.worker = _checks.each(_checks.text, "worker", given.get("worker", ()))
    wait_seconds = _checks.duration("rpc_timeout", given.get("rpc_timeout", _USUAL_WAIT_SECONDS))
    address = _checks.optional(_checks.text, "ray_address", given.get("ray_address"))
    nodes = _checks.optional(_checks.whole, "ray_nodes", given.get("ray_nodes"))
    _use_pool(options, given, wait_seconds if address is None else _USUAL_WAIT_SECONDS)
    if address is None:
        if nodes is not None:
            raise ValueError("ray_nodes is for a cluster; add ray_address")
        yield
        return

    try:
        from burnish._ray import join
    except ModuleNotFoundError as error:
        if error.name != "ray":
            raise
        raise ModuleNotFoundError("ray_address needs Ray: pip install 'burnish[ray]'") from error
    with join(address, options.target, nodes, wait_seconds) as cluster:
        options.use_cluster(cluster, wait_seconds)
        yield
