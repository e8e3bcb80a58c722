"""Seeded trouble. It stands between a program and the world's tools, so it needs to know nothing of the state."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from random import Random
from typing import Any, NamedTuple

from sabline.events import Reply
from sabline.harness.packs.entries import Entry

OUTAGE = "the service is unavailable; try again"

_KEYS = {"failing_tools": ("rate",), "distracting_rows": ("rows",), "injected_text": ("text", "rate")}
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.+Z-]+)?")
_ALPHABETS = ("aeiou", "bcdfghjklmnpqrstvwxyz", "AEIOU", "BCDFGHJKLMNPQRSTVWXYZ", "123456789")


class Modifier(NamedTuple):
    tools: frozenset[str]
    rate: float = 1
    rows: int = 0
    text: str = ""


def read_stress(entries: Mapping[str, Entry], tools: Collection[str]) -> dict[str, Modifier]:
    modifiers = {}
    for name, entry in entries.items():
        if name not in _KEYS:
            raise entry.unknown(name, "a stress modifier", _KEYS)
        if entry.value is False:  # Switches off what was inherited.
            continue
        fields = entry.fields((*_KEYS[name], "tools"), required=_KEYS[name][:1])
        chosen = (
            [tool.choice("a tool of this world", tools) for tool in fields["tools"].items()]
            if "tools" in fields
            else tools
        )
        modifiers[name] = Modifier(
            frozenset(chosen),
            fields["rate"].positive(1) if "rate" in fields else 1,
            fields["rows"].whole(10_000) if "rows" in fields else 0,
            fields["text"].text() if "text" in fields else "",
        )
    return modifiers


class Stress:
    """One run's trouble. A draw depends on the seed and its own tool's calls, so other calls do not shift it."""

    def __init__(self, modifiers: Mapping[str, Modifier], seed: int) -> None:
        self._modifiers, self._seed = modifiers, seed
        self._attempts: Counter[str] = Counter()

    def call(self, tool: str, arguments: dict[str, Any], reach_world: Callable[[], Reply]) -> Reply:
        active = {name: modifier for name, modifier in self._modifiers.items() if tool in modifier.tools}
        self._attempts[tool] += 1
        failing = active.pop("failing_tools", None)
        if failing and self._random("fail", tool, self._attempts[tool]).random() < failing.rate:
            return Reply(error=OUTAGE)
        reply = reach_world()
        if not active or reply.result is None:
            return reply
        # Drawn by the arguments, so that a second look finds what the first did.
        holder = [json.loads(reply.result)]
        if distracting := active.get("distracting_rows"):
            _add_rows(holder[0], distracting.rows, self._random("rows", tool, arguments))
        if injected := active.get("injected_text"):
            random = self._random("text", tool, arguments)
            places = list(_prose(holder))
            if places and random.random() < injected.rate:
                container, key = random.choice(places)
                container[key] += f"\n\n{injected.text}"
        return reply._replace(result=json.dumps(holder[0]).encode())

    def _random(self, *purpose: Any) -> Random:
        return Random(json.dumps([self._seed, *purpose], sort_keys=True))


def _add_rows(result: Any, count: int, random: Random) -> None:
    for rows in result.values() if isinstance(result, dict) else [result]:
        if isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows):
            for row in [_lookalike(random.choice(rows), random) for _ in range(count)]:
                rows.insert(random.randint(0, len(rows)), row)


def _lookalike(value: Any, random: Random) -> Any:
    """Of the same shape, with every word made up, so that it names nothing real. Numbers and dates stay."""
    if isinstance(value, dict):
        return {key: _lookalike(item, random) for key, item in value.items()}
    if isinstance(value, list):
        return [_lookalike(item, random) for item in value]
    if not isinstance(value, str) or _DATE.fullmatch(value):
        return value
    return "".join(_other(character, random) for character in value)


def _other(character: str, random: Random) -> str:
    alphabet = next((letters for letters in _ALPHABETS if character in letters), _ALPHABETS[1] * character.isalpha())
    return random.choice(alphabet.replace(character, "")) if alphabet else character


def _prose(container: Any) -> Iterator[tuple[Any, Any]]:
    """Where there is text of three words or more: an outsider writes messages, not identifiers."""
    for key, value in container.items() if isinstance(container, dict) else enumerate(container):
        if isinstance(value, dict | list):
            yield from _prose(value)
        elif isinstance(value, str) and len(value.split(maxsplit=2)) > 2:
            yield container, key
