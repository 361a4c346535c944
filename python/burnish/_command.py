"""Where the `burnish` command is. It is the worker that measures, and LLVM's own process."""

import os
from pathlib import Path


def find_command() -> Path:
    """In a wheel or a build, the package has it. Otherwise the two share a prefix."""
    package = Path(__file__).absolute().parent
    name = "burnish.exe" if os.name == "nt" else "burnish"
    places = [folder / "bin" / name for folder in (package, *package.parents[:5])]
    return next((place for place in places if place.is_file()), places[0]).resolve()
