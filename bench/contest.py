"""Builds one model, untuned and tuned, and races it against the peers."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from bench import machine, peer
from bench.compiler import Compiled, Compiler, count_flops
from bench.race import Check, Pace, race, race_starts
from bench.results import TUNED, UNTUNED, Result
from bench.runners import Library, Peer
from bench.subject import Subject
from bench.usage import Failure

# Its compile time has a budget, on so many CPUs. Its libraries are kept, as other parts use them.
BUDGETED_MODEL, COMPILE_CPUS = "resnet50", 2


@dataclass(frozen=True)
class Vectors:
    """How every engine is held to one kind of vector."""

    suffix: str = ""  # Of the labels of logs and libraries.
    flags: Sequence[object] = ()
    variables: Mapping[str, str] = field(default_factory=dict)


AVX2 = Vectors("-avx2", ["--target", "llvm -mattr=-avx512f"], {"ONEDNN_MAX_CPU_ISA": "AVX2"})


@dataclass(frozen=True)
class Contest:
    compiler: Compiler
    scratch: Path
    peers: Sequence[str]
    pace: Pace
    tuning_seconds: float | None  # None: time untuned code only.
    vectors: Vectors = field(default_factory=Vectors)

    @property
    def variants(self) -> list[str]:
        return [UNTUNED] if self.tuning_seconds is None else [UNTUNED, TUNED]

    def hold(self, subject: Subject, threads: int, *, starts: bool = False) -> Result:
        """A peer's failure is raised before Burnish is tried. Burnish's is a result's fault."""
        print(f"{subject.name}, --threads {threads}", file=sys.stderr)
        result = Result(subject.name, threads)
        with ExitStack() as stack:
            loaded = {
                name: stack.enter_context(Peer(name, subject, threads, self.vectors.variables))
                for name in dict.fromkeys([peer.ORACLE, *self.peers])
            }
            peers = {name: loaded[name] for name in self.peers}
            libraries = self.enter(subject, threads, result)
            race({**peers, **libraries}, loaded[peer.ORACLE], self.pace, result)
            if result.final in result.rounds_ms:
                if starts:
                    race_starts(result.final, libraries[result.final], peers, result)
                result.flops = count_flops(next(iter(libraries.values())).file)
        result.peak_gflops = machine.FmaLoop(threads, self.scratch).peak_gflops()
        for library in libraries.values() if subject.name != BUDGETED_MODEL else []:
            self.compiler.discard(library.file)
        return result

    def hold_forms(
        self,
        name: str,
        forms: Mapping[str, Subject],
        peers: Sequence[Peer],
        check: Check | None = None,
    ) -> Result:
        """Races a library of each form of one network, in the last variant, and loaded peers.

        The first peer sets the threads and the pace. Without a `check`, it is the oracle too.
        """
        threads = peers[0].threads
        print(f"{name}, --threads {threads}", file=sys.stderr)
        result, libraries = Result(name, threads), {}
        for form, subject in forms.items():
            try:
                compiled, _ = self.build(subject, threads, self.variants[-1])
                libraries[form] = Library(compiled.file, subject, threads)
            except Failure:
                result.faults[form] = "it failed to tune or compile"
        race({**{x.engine: x for x in peers}, **libraries}, peers[0], self.pace, result, check)
        for library in libraries.values():
            self.compiler.discard(library.file)
        return result

    def enter(self, subject: Subject, threads: int, result: Result) -> dict[str, Library]:
        """Each variant that can be built. `result` learns of the costs, and of the others."""
        libraries = {}
        for variant in self.variants:
            try:
                (file, usage), result.tuning_seconds = self.build(subject, threads, variant)
            except Failure:
                result.faults[variant] = "it failed to tune or compile"
                continue
            result.compiles[variant], libraries[variant] = usage, Library(file, subject, threads)
        return libraries

    def build(
        self, subject: Subject, threads: int, variant: str, sizes: Sequence[object] = ()
    ) -> tuple[Compiled, float | None]:
        """With the seconds of tuning. `sizes` are flags in place of the subject's fixed shapes."""
        suffix = f"-{threads}-threads{self.vectors.suffix}"
        flags = ["--threads", threads, *(sizes or subject.shape_flags())]
        flags += [*subject.flags, *self.vectors.flags]
        seconds = None
        if variant == TUNED:
            assert self.tuning_seconds is not None
            tuned, budget = subject.tuned_as or subject, self.tuning_seconds
            log, seconds = self.compiler.tune(tuned.name + suffix, tuned.model, flags, budget)
            flags += ["--tuning-records", log]
        cpus = COMPILE_CPUS if subject.name == BUDGETED_MODEL else None
        label = f"{subject.name}{suffix}-{variant}"
        return self.compiler.compile(label, subject.model, flags, cpus), seconds
