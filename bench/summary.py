"""Prints each part's saved results, and then the verdicts on them all."""

from bench import lengths, peer, registry, report, scaling, unseen
from bench.contest import BUDGETED_MODEL
from bench.report import section, threads_text
from bench.results import UNTUNED, Result, Store
from bench.selection import Selection
from bench.targets import Targets


class Summary:
    def __init__(self, selection: Selection, store: Store) -> None:
        self._selection, self._store = selection, store
        self._targets = Targets()
        self._shown: list[Result] = []

    def show(self, part: str) -> None:
        match part:
            case "convolutional" | "transformer":
                self._suite(part)
            case "avx2":
                self._avx2()
            case "scaling":
                for (result,) in _sound(self._load(part)):
                    title = f"{scaling.MODEL}, {result.final}, from one core to two"
                    section(title, report.scaling_table(result))
                    self._targets.scaling(result)
            case "trained":
                for results in self._load(part):
                    title = f"Trained weights, {threads_text(results[0].threads)}"
                    section(title, report.error_table(results))
            case "unseen":
                self._unseen()
            case "shapes":
                for results in self._load(part):
                    table = report.speed_table(results, with_mean=False)
                    section(_title("Awkward shapes", results), table)
            case "lengths":
                for results in _sound(self._load(part)):
                    where = f"{results[0].final}, {threads_text(results[0].threads)}"
                    note = f"The dynamic library's schedules are for {lengths.TYPICAL} tokens."
                    title = f"{lengths.MODEL} at any length, {where}"
                    section(title, note, report.lengths_table(results))
                    self._targets.lengths(results)
            case "growth":
                for results in _sound(self._load(part)):
                    section("Compiling generated graphs", report.growth_table(results))
                    self._targets.growth(results)

    def conclude(self) -> bool:
        """Whether Burnish ran everything, and rightly."""
        if not self._shown:
            raise SystemExit("error: there are no results of these parts, models and threads")
        self._targets.overall(self._shown)
        setups = "\n".join(f"{setup}." for setup in sorted({x.setup for x in self._shown}))
        if (builds := len({result.build for result in self._shown})) > 1:
            setups += f"\n**These results are from {builds} different builds of Burnish.**"
        faults = "\n".join(report.faults(self._shown)) or "Every output matches ONNX Runtime's."
        section("Targets", setups, self._targets.table(), faults)
        return not any(result.burnish_is_at_fault for result in self._shown)

    def _suite(self, suite: str) -> None:
        groups = self._load(suite)
        for results in groups:
            tables = (report.speed_table, report.start_table, report.cost_table)
            section(_title(f"{suite.capitalize()} suite", results), *(x(results) for x in tables))
            self._targets.suite(suite, results)
        budgeted = [x for results in groups for x in results if x.model == BUDGETED_MODEL]
        if budgeted := [result for result in budgeted if UNTUNED in result.rounds_ms]:
            self._targets.budgets(budgeted)

    def _avx2(self) -> None:
        if groups := self._load("avx2"):
            for results in groups:
                title = f"Convolutional suite held to AVX2, {threads_text(results[0].threads)}"
                section(title, report.speed_table(results, with_share=False))
        else:
            groups = [
                natives
                for results in self._load("convolutional")
                if (natives := [x for x in results if x.is_avx2 and peer.OPENVINO in x.peers])
            ]
            reused = "AVX2 is this CPU's best, so the convolutional suite's own results are judged."
            section("Held to AVX2", reused if groups else "This needs AVX2 and OpenVINO.")
        for results in groups:
            self._targets.avx2(results)

    def _unseen(self) -> None:
        names, whole = self._selection.names("unseen"), unseen.COUNT + 1
        draw = unseen.saved_draw(self._store.folder / "unseen", self._selection.seed)
        if draw and self._selection.draws:
            names = draw.names + names
            notes = [f"Drawn from timm with `--seed {draw.seed}`: {registry.RULES}."]
            notes += [f"- {name} was replaced: {why}." for name, why in draw.replaced.items()]
            section("The draw", "\n".join(notes))
        for results in self._load("unseen", names):
            table = report.speed_table(results, with_mean=False)
            section(_title("Unseen networks", results), table, report.cost_table(results))
            self._targets.worst("unseen", results, whole)

    def _load(self, part: str, names: list[str] | None = None) -> list[list[Result]]:
        """A list for each number of threads."""
        by_threads = self._store.load(part, names or self._selection.names(part))
        wanted = None if part in ("scaling", "growth") else self._selection.threads
        groups = [each for threads, each in by_threads.items() if not wanted or threads in wanted]
        self._shown += [x for results in groups for x in results if x not in self._shown]
        return groups


def _sound(groups: list[list[Result]]) -> list[list[Result]]:
    """The others may lack times, and are listed among the faults."""
    return [results for results in groups if not any(result.faults for result in results)]


def _title(name: str, results: list[Result]) -> str:
    peak_gflops = max(result.peak_gflops for result in results)
    return f"{name}, {threads_text(results[0].threads)}, FMA peak {peak_gflops:.0f} GFLOPS"
