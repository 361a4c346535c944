"""Draws architectures from timm's registry, by rules that know nothing of Burnish."""

import random
from collections.abc import Iterator

from bench import models

MOST_PARAMETERS, MOST_FLOPS = 30e6, 6e9
# timm's names for the suite's own networks, and the start of the names of its toys.
SEEN = ("resnet18", "resnet50", "vgg16", "inception_v3", "mobilenetv2_100", "efficientnet_b0")
TOYS = "test_"

RULES = (
    f"at most {MOST_PARAMETERS / 1e6:.0f} million parameters and {MOST_FLOPS / 1e9:.0f} GFLOP, "
    "at most one from each of timm's modules, and neither the suite's networks nor timm's toys"
)


def draw(seed: int) -> Iterator[str]:
    """Those that meet RULES, in the seed's order, under their names in `models`."""
    import timm

    families = {
        name: family for family in timm.list_modules() for name in timm.list_models(module=family)
    }
    names = sorted(name for name in families if name not in SEEN and not name.startswith(TOYS))
    random.Random(seed).shuffle(names)
    drawn = set()
    for name in names:
        if families[name] not in drawn and is_small(models.TIMM + name):
            drawn.add(families[name])
            yield models.TIMM + name


def is_small(name: str) -> bool:
    """One that PyTorch cannot run counts as small, so that its export fails and is reported."""
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    # The meta device has shapes and no data, which is quick, but a few architectures need values.
    for device in "meta", "cpu":
        try:
            with torch.device(device), torch.no_grad():
                module = models.architecture(name)
                if sum(parameter.numel() for parameter in module.parameters()) > MOST_PARAMETERS:
                    return False
                with FlopCounterMode(display=False) as counter:
                    module.requires_grad_(False)(torch.zeros(models.input_shape(name)))
            return bool(counter.get_total_flops() <= MOST_FLOPS)
        except Exception:
            continue
    return True
