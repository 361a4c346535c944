"""The parts of the benchmark, and which of their models a run is about."""

from dataclasses import dataclass

from bench import growth, lengths, models, scaling, shapes

# In the order in which they run. `unseen` also has a draw of models.
PARTS: dict[str, tuple[str, ...]] = {
    **models.SUITES,
    "avx2": models.CONVOLUTIONAL,
    "scaling": (scaling.MODEL,),
    "trained": (models.PRETRAINED,),
    "unseen": (models.BATCHED,),
    "shapes": tuple(shapes.SHAPES),
    "lengths": tuple(lengths.NAMES),
    "growth": tuple(growth.NAMES),
}
# Those among whose models one can choose. `avx2` follows the choice too.
CHOOSABLE = (*models.SUITES, "unseen", "shapes")
NAMES = [name for part in CHOOSABLE for name in PARTS[part]]


@dataclass(frozen=True)
class Selection:
    """None leaves a choice open."""

    chosen_parts: list[str] | None = None
    chosen_models: list[str] | None = None
    threads: list[int] | None = None
    seed: int | None = None

    @property
    def parts(self) -> list[str]:
        if self.chosen_parts:
            return [part for part in PARTS if part in self.chosen_parts]
        if self.chosen_models:
            return [part for part in CHOOSABLE if self.names(part)]
        return list(PARTS)

    @property
    def draws(self) -> bool:
        """Whether `unseen` has its draw, rather than just the models that were named."""
        return not self.names("unseen") or not self.chosen_models

    def names(self, part: str) -> list[str]:
        if not self.chosen_models or part not in (*CHOOSABLE, "avx2"):
            return list(PARTS[part])
        names = [name for name in PARTS[part] if name in self.chosen_models]
        if part == "unseen":
            return [name for name in self.chosen_models if name.startswith(models.TIMM)] + names
        return names
