"""Measures each part of the benchmark, and saves each result as soon as it has it."""

import hashlib
import secrets
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from bench import growth, lengths, machine, models, peer, registry, scaling, shapes, subject, unseen
from bench.compiler import BURNISH, host
from bench.contest import AVX2, BUDGETED_MODEL, Contest
from bench.race import JUST_CHECK
from bench.report import setup
from bench.results import Result, Store
from bench.selection import Selection


@dataclass
class Timing:
    contest: Contest
    selection: Selection
    all_threads: list[int]
    store: Store

    def __post_init__(self) -> None:
        self._setup = setup(self.contest.peers, self.contest.scratch)
        with BURNISH.open("rb") as file:
            self._build = hashlib.file_digest(file, "sha256").hexdigest()[:12]

    def measure(self, part: str) -> None:
        contest, names = self.contest, self.selection.names(part)
        cases = [(name, threads) for name in names for threads in self.all_threads]
        match part:
            case "convolutional" | "transformer":
                self._suite(part, cases)
            case "avx2":
                self._avx2(cases)
            case "trained":
                self._save(part, self._trained())
            case "scaling":
                if host(contest.scratch).cores >= max(scaling.THREADS):
                    self._save(part, [scaling.hold(contest)])
            case "unseen":
                self._save(part, self._unseen())
            case "shapes":
                self._save(part, (shapes.hold(contest, *case) for case in cases))
            case "lengths":
                for threads in self.all_threads:
                    self._save(part, lengths.hold(contest, threads))
            case "growth":
                self._save(part, growth.hold(contest))

    def _suite(self, part: str, cases: list[tuple[str, int]]) -> None:
        for name, threads in cases:
            network = subject.network(name, self.contest.scratch)
            self._save(part, [self.contest.hold(network, threads, starts=True)])

    def _avx2(self, cases: list[tuple[str, int]]) -> None:
        if peer.OPENVINO not in self.contest.peers or not machine.has_feature("avx2"):
            return
        if not machine.best_is_avx2():
            held = replace(self.contest, peers=[peer.OPENVINO], vectors=AVX2)
            for name, threads in cases:
                self._save("avx2", [held.hold(subject.network(name, held.scratch), threads)])
            return
        # Holding the engines would change nothing, so this build's results of the suite will do.
        saved = {
            (result.model, threads)
            for threads, results in self.store.load("convolutional", models.CONVOLUTIONAL).items()
            for result in results
            if result.build == self._build
            and {peer.OPENVINO, *self.contest.variants} <= {*result.rounds_ms, *result.faults}
        }
        self._suite("convolutional", [case for case in cases if case not in saved])

    def _trained(self) -> Iterator[Result]:
        """The suite's ResNet-50 with trained weights, under the schedules that were timed."""
        checking = replace(self.contest, peers=[], pace=JUST_CHECK)
        trained = subject.network(models.PRETRAINED, checking.scratch)
        twin = subject.network(BUDGETED_MODEL, checking.scratch)
        yield checking.hold(replace(trained, tuned_as=twin), max(self.all_threads))

    def _unseen(self) -> Iterator[Result]:
        if self.selection.draws:
            seed = self.selection.seed
            draw = unseen.Draw(secrets.randbelow(10**9) if seed is None else seed)
            print(f"Drawing from timm with --seed {draw.seed}", file=sys.stderr)
            candidates = registry.draw(draw.seed)
            for result in unseen.hold(self.contest, candidates, self.all_threads, draw):
                draw.save(self.store.folder / "unseen")
                yield result
        for name in self.selection.names("unseen"):
            network = subject.network(name, self.contest.scratch)
            yield from (self.contest.hold(network, threads) for threads in self.all_threads)

    def _save(self, part: str, results: Iterable[Result]) -> None:
        for result in results:
            result.setup, result.build = self._setup, self._build
            result.is_avx2 = machine.best_is_avx2()
            self.store.save(part, result)
            if result.peers and result.final in result.rounds_ms:
                print(f"  {result.lead(result.final):.2f}x, {result.final}", file=sys.stderr)
