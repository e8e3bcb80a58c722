"""The one way in which the library tells the time."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sabline.runtime.flow import Pair
from sabline.runtime.natives import apply
from sabline.runtime.outside import read_effect

MICROSECONDS = 1_000_000


def from_clock(convert: Callable[..., Any], *args: Pair) -> Pair:
    """Read the clock through the door, and give `convert(microseconds since 1970, *args)`."""
    return apply(convert, (read_effect("clock"), *args))
