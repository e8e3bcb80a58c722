"""The patterns of `tool:NAME:ARG=PATTERN` and of `matches`."""

from __future__ import annotations

import re

LONGEST_VALUE = 4096

_NEVER_IN_A_STAR = re.compile(r"""[ ,;<>"'\\]""")
_ESCAPE = re.compile("%(2C|40|25)", re.IGNORECASE)


class Pattern:
    """A star stops at the next literal, so matching never backtracks."""

    def __init__(self, text: str) -> None:
        """Raises ValueError with the cause."""
        if not text:
            raise ValueError("a pattern cannot be empty")
        if "**" in text:
            raise ValueError("a pattern has single stars only: `*` already stands for a run of characters")
        self.text = text
        self.literals = tuple(_ESCAPE.sub(lambda match: chr(int(match[1], 16)), part) for part in text.split("*"))
        self._refuses_dots = len(self.literals) > 1 and ".." not in text

    def matches(self, value: str) -> bool:
        if len(value) > LONGEST_VALUE or not value.startswith(self.literals[0]):
            return False
        if self._refuses_dots and ".." in value:
            return False
        position = len(self.literals[0])
        for literal in self.literals[1:]:
            end = value.find(literal[0], position) if literal else len(value)
            if end <= position or not value.startswith(literal, end):
                return False
            run = value[position:end]
            if not run.isprintable() or _NEVER_IN_A_STAR.search(run):
                return False
            position = end + len(literal)
        return position == len(value)

    def includes(self, other: Pattern) -> bool:
        """True only if this matches all that `other` does."""
        if self.literals == other.literals:
            return True
        if len(other.literals) == 1:
            return self.matches(other.literals[0])
        if len(self.literals) != 2 or self.literals[1] or (self._refuses_dots and not other._refuses_dots):
            return False
        # `out/*` includes `out/logs/*.txt`: a last star takes whatever another star can.
        return self.matches("x".join(other.literals)) and other.literals[0].startswith(self.literals[0])

    @property
    def shortest(self) -> int:
        return sum(map(len, self.literals)) + len(self.literals) - 1
