"""Building and measuring on a Ray cluster.

Each node that takes part has a bench: an actor that holds all of the node's CPUs, so that Ray puts
nothing else on them. A bench has the usual worker, and passes it the tuner's messages as they are.
It also runs LLVM for anybody's candidates, but never while its worker is being asked something.

Ray chooses among the like nodes, and starts a bench again if it dies. A new worker knows nothing of
what the old one held, so each opening of a bench is a line of its own. The tuner loses a line as it
would a server, and does that trial again on another.
"""

import contextlib
import socket
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import ray
from ray.exceptions import GetTimeoutError, RayError, RayTaskError

from burnish import _core
from burnish._errors import Error

_NODE_LABEL = "ray.io/node-id"
_POLL_SECONDS = 0.1
_CONNECT_SECONDS = 5
_STRAGGLER_SECONDS = 10  # Nodes that answer later can join, but have no say in the kind.
_GPU_TARGETS = "cuda", "opencl"


def _probe(cores: int) -> tuple[str, bytes]:
    return _core.version, _core.Worker().hello(cores)


class _Bench:
    """The actor."""

    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._free_cores = threading.Semaphore(cores)
        self._turnstile = threading.Lock()
        self._workers: dict[str, _core.Worker] = {}

    @contextlib.contextmanager
    def _holding(self, cores: int) -> Iterator[None]:
        with self._turnstile:
            for _ in range(cores):
                self._free_cores.acquire()
        try:
            yield
        finally:
            self._free_cores.release(cores)

    def open(self, token: str) -> str:
        """Returns its node."""
        with self._holding(self._cores):
            self._workers = {token: _core.Worker()}
        return str(ray.get_runtime_context().get_node_id())

    def ask(self, token: str, message: bytes) -> bytes | str:
        with self._holding(self._cores):
            worker = self._workers.get(token)
            return worker.ask(message) if worker else "its actor was restarted"

    def emit(self, target: str, bitcode: bytes, timeout_seconds: float) -> bytes | str:
        with self._holding(1):
            return _core.emit(target, bitcode, timeout_seconds)


def _reason(error: BaseException) -> str:
    cause = error.cause if isinstance(error, RayTaskError) else error
    return (str(cause).strip() or type(cause).__name__).splitlines()[0].rstrip(".")


def _is_ready(result: Any) -> bool:
    return bool(ray.wait([result], timeout=0)[0])


@dataclass(eq=False)
class _Line:
    """One opening of a bench."""

    bench: Any
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    node: str = ""  # Once it is open.
    name: str = ""
    loss: str = ""  # Why it is of no more use.
    builds: int = 0  # That are under way.

    def __post_init__(self) -> None:
        self.opening = self.bench.open.options(max_task_retries=-1).remote(self.token)

    def call(self, method: str, *arguments: object, seconds: float) -> bytes | str | None:
        """None if the time runs out, or if the line is lost."""
        deadline = time.monotonic() + seconds
        try:
            result = getattr(self.bench, method).remote(*arguments)
            while not self.loss and time.monotonic() < deadline:
                with contextlib.suppress(GetTimeoutError):
                    answer: bytes | str = ray.get(result, timeout=_POLL_SECONDS)
                    return answer
                _core.poll()
        except RayError as error:
            self.loss = _reason(error)
        return None

    def ask(self, message: bytes, seconds: float) -> bytes | str | None:
        """The worker's reply, or why the line is lost, or None if the time runs out."""
        answer = self.call("ask", self.token, message, seconds=seconds)
        if isinstance(answer, str):
            self.loss = answer
        return answer or self.loss or None


@dataclass(eq=False)
class _Node:
    name: str
    share: tuple[int, int]  # The CPUs and the GPUs of a bench on it.
    benches: int  # That it has room for.
    probe: Any  # Until it has answered.
    machine: _core.Machine | None = None
    problem: str = ""  # Why it is left out.


class Cluster:
    """The tuner's side. Its scout calls `look`, and any of its threads may call `emit`."""

    def __init__(self, address: str, target: str, most_nodes: int | None, wait_seconds: float):
        self.name = f"a node of the Ray cluster at {address}"
        self.size = 0  # The benches that it should have.
        self.state = ""
        self._address, self._most_nodes, self._wait_seconds = address, most_nodes, wait_seconds
        self._needs_gpu = target.lstrip().startswith(_GPU_TARGETS)
        self._nodes: dict[str, _Node] = {}  # Those that are alive, by id.
        self._kind: _Node | None = None
        self._placeable: set[str] = set()  # The nodes that the benches were told of.
        self._lines: list[_Line] = []  # One for each bench.
        self._offered: list[_Line] = []  # The tuner refers to these until it ends.

    def survey(self) -> list[_core.Machine]:
        """The machines of the nodes that can take part."""
        start = time.monotonic()
        while True:
            self._follow_nodes()
            nodes, seconds = self._nodes.values(), time.monotonic() - start
            machines = [node.machine for node in nodes if node.machine]
            is_complete = not any(node.probe for node in nodes)
            if machines and (is_complete or seconds > _STRAGGLER_SECONDS):
                return machines
            if is_complete or seconds > self._wait_seconds:
                raise Error(f"the Ray cluster at {self._address}", *self._why_none())
            _core.poll()
            time.sleep(_POLL_SECONDS)

    def _why_none(self) -> tuple[str, str]:
        if not self._nodes:
            return f"no node has {'a GPU' if self._needs_gpu else 'CPUs'} to offer", "add one"
        node = next(iter(self._nodes.values()))
        cause = f"no node can take part ({node.name}: {node.problem or 'it does not answer'})"
        return (
            cause,
            f"install Burnish {_core.version} on each, and check that Ray runs tasks there",
        )

    def settle_on(self, machine: _core.Machine) -> None:
        like = [x for x in self._nodes.values() if x.machine and not x.machine.difference(machine)]
        share = Counter(node.share for node in like).most_common(1)[0][0]
        self._kind = next(node for node in like if node.share == share)
        here = self._nodes.get(ray.get_runtime_context().get_node_id())
        if here in like:
            _core.notice(
                "this program's node may measure too, which the program's own work disturbs; "
                "start that node with --num-cpus=0"
            )

    def _follow_nodes(self) -> None:
        alive = {node["NodeID"]: node for node in ray.nodes() if node["Alive"]}
        self._nodes = {key: node for key, node in self._nodes.items() if key in alive}
        for key in alive.keys() - self._nodes.keys():
            self._meet(key, alive[key])
        for node in self._nodes.values():
            if node.probe and _is_ready(node.probe):
                self._hear(node)

    def _meet(self, key: str, description: dict[str, Any]) -> None:
        resources = description["Resources"]
        benches = int(resources.get("GPU", 0)) if self._needs_gpu else 1
        if not benches or not (cpus := int(resources.get("CPU", 0)) // benches):
            return
        gpus = int(self._needs_gpu)
        placed = {"num_cpus": 0, "num_gpus": gpus, "label_selector": {_NODE_LABEL: key}}
        probe = ray.remote(**placed)(_probe).remote(cpus)
        name = f"Ray's node {key[:8]} at {description['NodeManagerAddress']}"
        self._nodes[key] = _Node(name, (cpus, gpus), benches, probe)

    def _hear(self, node: _Node) -> None:
        probe, node.probe = node.probe, None
        try:
            version, hello = ray.get(probe)
        except RayError as error:
            return self._leave_out(node, _reason(error))
        if version != _core.version:
            return self._leave_out(node, f"it has Burnish {version}, and not {_core.version}")
        node.machine = _core.Machine(hello)

    def _leave_out(self, node: _Node, problem: str) -> None:
        node.machine, node.problem = None, problem
        _core.notice(f"leaving out {node.name}: {problem}")

    def _like_nodes(self, kind: _Node) -> dict[str, _Node]:
        assert kind.machine
        for node in self._nodes.values():
            if node.machine and (difference := node.machine.difference(kind.machine)):
                self._leave_out(node, f"it is {difference}")
            elif node.machine and node.share != kind.share:
                self._leave_out(node, f"it offers {node.share[0]} CPUs, and not {kind.share[0]}")
        return {key: node for key, node in self._nodes.items() if node.machine}

    def look(self) -> list[_Line]:
        """Keeps a bench on each node that should have one. Returns the lines that have opened."""
        assert self._kind
        self._follow_nodes()
        like = self._like_nodes(self._kind)
        for line in self._lines:
            if line.node and line.node not in like:
                line.loss = line.loss or "Ray has marked it dead"
        if like.keys() != self._placeable:
            self._placeable = set(like)
            self._dismiss([line for line in self._lines if line.loss or not line.node])
        self._lines = [_Line(line.bench) if line.loss else line for line in self._lines]
        self.size = sum(node.benches for node in list(like.values())[: self._most_nodes])
        self._lines += [self._hire(*self._kind.share) for _ in range(self.size - len(self._lines))]
        self.state = "the like ones are busy" if like else "none of the like ones is alive"
        opened = [line for line in self._lines if not line.node and _is_ready(line.opening)]
        return [line for line in opened if self._admit(line)]

    def _hire(self, cpus: int, gpus: int) -> _Line:
        actor: Any = ray.remote(_Bench)
        placed = actor.options(
            num_cpus=cpus,
            num_gpus=gpus,
            label_selector={_NODE_LABEL: f"in({','.join(sorted(self._placeable))})"},
            max_restarts=-1,
            max_concurrency=cpus + 1,
        )
        return _Line(placed.remote(cpus))

    def _admit(self, line: _Line) -> bool:
        try:
            node = self._nodes[key := ray.get(line.opening)]
        except (KeyError, RayError) as error:
            self.state = _reason(error)
            self._dismiss([line])
            return False
        line.node, line.name = key, node.name
        self._offered.append(line)
        return True

    def _dismiss(self, lines: list[_Line]) -> None:
        self._lines = [line for line in self._lines if line not in lines]
        for line in lines:
            ray.kill(line.bench)

    def emit(self, target: str, bitcode: bytes, timeout_seconds: float) -> bytes | str:
        """An object file, or why LLVM failed. While no bench is open, this machine builds."""
        while lines := [line for line in self._lines if line.node and not line.loss]:
            line = min(lines, key=lambda line: line.builds)
            line.builds += 1
            try:
                made = line.call("emit", target, bitcode, timeout_seconds, seconds=float("inf"))
            finally:
                line.builds -= 1
            if made is not None:
                return made
        return _core.emit(target, bitcode, timeout_seconds)

    def close(self) -> None:
        self._dismiss(self._lines)
        for node in self._nodes.values():
            if node.probe:
                ray.cancel(node.probe)


def _connect(address: str) -> None:
    where, cure = f"ray_address {address!r}", "start a cluster with 'ray start --head', and name it"
    if address in ("", "local"):
        raise Error(where, "it names no cluster that exists", cure)
    host, _, port = address.removeprefix("ray://").rpartition(":")
    try:
        if host and port.isdigit():  # Ray itself would try for minutes.
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
        ray.init(address, log_to_driver=False, logging_level="warning")
    except (OSError, OverflowError, ValueError) as error:
        raise Error(where, f"cannot connect ({_reason(error)})", cure) from error


@contextlib.contextmanager
def join(
    address: str, target: str, most_nodes: int | None, wait_seconds: float
) -> Iterator[Cluster]:
    """Uses the program's connection to Ray, if it has one, and otherwise makes one for now."""
    with contextlib.ExitStack() as stack:
        if not ray.is_initialized():
            _connect(address)
            stack.callback(ray.shutdown)
        elif address not in ("auto", connected := ray.get_runtime_context().gcs_address):
            cause = f"this program is connected to Ray at {connected}"
            raise Error(f"ray_address {address!r}", cause, "give 'auto' to use that cluster")
        cluster = Cluster(address, target, most_nodes, wait_seconds)
        stack.callback(cluster.close)
        yield cluster
