"""What a grader may look at, and how the marks of several become one score."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sabline.errors import Citation


class WorldCall(NamedTuple):
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Run:
    """A finished run, as a grader is given it."""

    prompt: str
    answer: str
    calls: Sequence[WorldCall]
    """Those that reached the world, whether or not the tool then failed."""
    codes: Sequence[str]
    """How each program ended that did not end well."""
    start: Any
    state: Any
    folder: Path
    options: Mapping[str, Any]


Check = Callable[[Run], tuple[float, str]]
"""Gives a mark from 0 to 1, and what was found."""


class Mark(NamedTuple):
    value: float | None
    """None until a judge has been asked."""
    found: str


class Grader(NamedTuple):
    kind: str
    citation: Citation
    weight: float = 1
    check: Check | None = None
    question: str | None = None
    """For a model as judge, which has no `check`."""


class Group(NamedTuple):
    how: Literal["mean", "max"]
    members: Sequence[Grader | Group]
    weight: float = 1

    def graders(self) -> list[Grader]:
        return [
            each for member in self.members for each in (member.graders() if isinstance(member, Group) else [member])
        ]

    @property
    def has_judge(self) -> bool:
        return any(grader.question for grader in self.graders())

    def marks(self, run: Run) -> list[Mark]:
        """One for each of `graders()`."""
        found = [grader.check(run) if grader.check else (None, "") for grader in self.graders()]
        return [Mark(None if value is None else float(value), text) for value, text in found]

    def score(self, marks: Sequence[float | None]) -> float | None:
        """A judge that was not asked is left out. None if that leaves nothing."""
        score = self._combine(iter(marks))
        return None if score is None else round(score, 9)

    def _combine(self, marks: Iterator[float | None]) -> float | None:
        each = [(m._combine(marks) if isinstance(m, Group) else next(marks), m.weight) for m in self.members]
        given = [(mark, weight) for mark, weight in each if mark is not None]
        if not given:
            return None
        if self.how == "max":
            return max(mark for mark, _ in given)
        return sum(mark * weight for mark, weight in given) / sum(weight for _, weight in given)
