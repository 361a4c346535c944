"""Checks of arguments. A wrong type is a TypeError, and a wrong value a ValueError."""

import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
PathLike = str | os.PathLike[str]

MOST_THREADS = 1024
LONGEST_TIME = 1e7  # Far from overflowing a clock.


def _require_type(name: str, value: object, holds: bool, wanted: str) -> None:
    if not holds:
        raise TypeError(f"{name} must be {wanted}, not {type(value).__name__}")


def instance(name: str, value: object, kind: type[T]) -> T:
    _require_type(name, value, isinstance(value, kind), f"a {kind.__name__}")
    assert isinstance(value, kind)
    return value


def text(name: str, value: object) -> str:
    checked = instance(name, value, str)
    if any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in checked):
        raise ValueError(f"{name} must be plain text, not {value!r}")
    return checked


def whole(name: str, value: Any, least: int = 1, most: int = 10**9) -> int:
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    _require_type(name, value, is_whole, "an int")
    if not least <= value <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {value}")
    return int(value)


def threads(name: str, value: object) -> int:
    return whole(name, value, most=MOST_THREADS)


def number(name: str, value: Any) -> float:
    _require_type(name, value, isinstance(value, numbers.Real), "a number")
    return float(value)


def duration(name: str, value: object, *, may_be_zero: bool = False) -> float:
    length = number(name, value)
    if not (0 < length <= LONGEST_TIME or (may_be_zero and length == 0)):
        start = "from" if may_be_zero else "above"
        raise ValueError(f"{name} must be {start} 0, up to {LONGEST_TIME:g}, not {value}")
    return length


def path(name: str, value: Any) -> Path:
    _require_type(name, value, isinstance(value, str | os.PathLike), "a path")
    spelled = os.fsdecode(value)
    if not spelled or "\0" in spelled:
        raise ValueError(f"{name} must be a path, not {spelled!r}")
    return Path(spelled)


def optional(check: Callable[[str, Any], T], name: str, value: object) -> T | None:
    return None if value is None else check(name, value)


def each(check: Callable[[str, Any], T], name: str, values: Any) -> list[T]:
    is_list = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping)
    _require_type(name, values, is_list, "a list")
    return [check(f"{name}[{i}]", value) for i, value in enumerate(values)]


def by_name(check: Callable[[str, Any], T], name: str, values: Any) -> dict[str, T]:
    if values is None:
        return {}
    _require_type(name, values, isinstance(values, Mapping), "a dict")
    return {
        text(f"a key of {name}", key): check(f"{name}[{key!r}]", value)
        for key, value in values.items()
    }
