"""A door: one place where a value came into a run."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

MERGED = 0
"""The call number of a door that stands for several calls of one tool. Real calls count from 1."""

ANY_KEY = "*"
"""In a door, keys that were merged. In a selector, any one key."""

BUILT_IN_SOURCES = frozenset({"task", "input", "clock", "rand"})

_NEEDS_NO_QUOTES = re.compile(r'[^\s."#]+')


class Door(NamedTuple):
    """Kept in parts, so that no tool name or key can be spelt to look like another door."""

    source: str
    """A tool's name or, when `call` is None, one of `BUILT_IN_SOURCES`."""
    call: int | None = None
    path: tuple[str, ...] = ()

    def below(self, key: str) -> Door:
        return Door(self.source, self.call, (*self.path, key))

    def __str__(self) -> str:
        head = self.source if self.call is None else f"{spell(self.source)}#{self.call or '*'}"
        return ".".join([head, *map(spell, self.path)])


Doors = frozenset[Door]

TASK = Door("task")
CLOCK = Door("clock")
RAND = Door("rand")


def input_door(name: str) -> Door:
    return Door("input", None, (name,))


def door_names(doors: Iterable[Door]) -> list[str]:
    """A value's `from`, as the protocol writes it."""
    return sorted(set(map(str, doors))) or ["program"]


def spell(key: str) -> str:
    """A key as one step of a path: in JSON quotes if it could be misread."""
    return key if _NEEDS_NO_QUOTES.fullmatch(key) and key.isprintable() else json.dumps(key)
