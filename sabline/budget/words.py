"""Words, and an index that finds runs of them without reading the text again."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

OPENING = "\"'`([{<«‹“‘„‚¿¡「『（【"  # noqa: RUF001
CLOSING = "\"'`)]}>»›”’“‘」』）】.,;:!?…。，、；：！？"  # noqa: RUF001
"""A full stop is stripped from the end only: `.env` is not `env`, and `./out` is not `/out`."""

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,39})(\.[0-9]{1,40})?")
_MOST_COMPARISONS = 2_000_000


class TooCostly(Exception):
    """The text repeats itself so much that the search was given up."""


def word_of(run: str) -> str:
    """A run of non-space characters, without the quotes, brackets and sentence punctuation around it."""
    return run.lstrip(OPENING).rstrip(CLOSING) or run


def number_in(word: str) -> Decimal | None:
    return Decimal(word) if _NUMBER.fullmatch(word) else None


class WordIndex:
    """Texts laid end to end, with the places of each word."""

    def __init__(self) -> None:
        self._words: list[str] = []
        self._places: dict[str, list[int]] = {}
        self.times: list[int] = []
        """When the word at each place was added."""

    def add(self, words: Sequence[str], time: int) -> None:
        places = self._places
        for place, word in enumerate(words, len(self._words)):
            places.setdefault(word, []).append(place)
        # No word is empty, so no run reaches from one text into the next.
        self._words += [*words, ""]
        self.times += [time] * (len(words) + 1)

    def find(self, words: list[str]) -> Iterator[int]:
        """Each place where this run starts, earliest first. Only the places of its rarest word are tried."""
        if not words:
            return
        offset, places = min(enumerate(self._places.get(word, ()) for word in words), key=lambda pair: len(pair[1]))
        for tries, place in enumerate(places):
            if tries * len(words) > _MOST_COMPARISONS:
                raise TooCostly
            start = place - offset
            if start >= 0 and self._words[start : start + len(words)] == words:
                yield start
