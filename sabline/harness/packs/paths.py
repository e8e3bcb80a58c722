"""Paths into a world's state, such as `invoices[id=INV-7].status`. As in a selector, lists are transparent."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from sabline.harness.packs.entries import Entry

_STEP = re.compile(
    r"""\["(?P<quoted>[^"]*)"\] | \[(?P<index>-?\d{1,9})\] | \[(?P<field>[^=\]]+)=(?P<value>[^\]]*)\]
    | (?:^|\.)(?P<key>[^.\[\]]+)""",
    re.VERBOSE,
)


class _Where(NamedTuple):
    field: str
    value: str

    def holds(self, row: Any) -> bool:
        if not (isinstance(row, dict) and self.field in row):
            return False
        found = row[self.field]
        return (found if isinstance(found, str) else json.dumps(found)) == self.value


_Step = str | int | _Where


class StatePath:
    def __init__(self, text: str, entry: Entry) -> None:
        self.text, self._entry = text, entry
        self._steps: list[_Step] = []
        position = 0
        while position < len(text) or not self._steps:
            found = _STEP.match(text, position)
            if not found:
                advice = 'write it as in invoices[id=INV-7].status, rows[0] or files["a.txt"]'
                raise entry.error(f"`{text[:200]}` is not a path into the state", advice)
            if found["field"]:
                self._steps.append(_Where(found["field"].strip(), found["value"].strip().strip("\"'")))
            else:
                self._steps.append(int(found["index"]) if found["index"] else found["key"] or found["quoted"])
            position = found.end()

    def select(self, state: Any) -> list[Any]:
        return self._walk(state, self._steps, strict=False)

    def check(self, start: Any) -> list[Any]:
        """As `select`, but a key that neither the state nor any row has is taken for a misspelling."""
        return self._walk(start, self._steps, strict=True)

    def plant(self, state: Any, value: Any) -> None:
        """At a list, `value` becomes a new row. Anywhere else it replaces what was there."""
        *way, last = self._steps
        holders = self._walk(state, way, strict=True)
        if isinstance(last, str):
            holders = [row for row in flattened(holders) if isinstance(row, dict)]
            if not way or not all(isinstance(step, str) for step in way):
                self._require(last, holders)
        elif isinstance(last, int):
            holders = [rows for rows in holders if isinstance(rows, list) and -len(rows) <= last < len(rows)]
        if isinstance(last, _Where) or not holders:
            raise self._entry.error(f"`{self.text}` names no place in the state", "name a field, or a list of rows")
        for holder in holders:
            present = holder.get(last) if isinstance(holder, dict) else holder[last]
            if isinstance(present, list):
                present.append(value)
            else:
                holder[last] = value

    def _walk(self, state: Any, steps: list[_Step], strict: bool) -> list[Any]:
        values, in_rows = [state], True
        for step in steps:
            in_rows = in_rows or any(isinstance(value, list) for value in values)
            rows = [row for row in flattened(values) if isinstance(row, dict)]
            if strict and in_rows and not isinstance(step, int):
                self._require(step if isinstance(step, str) else step.field, rows)
            if isinstance(step, int):
                lists = [value for value in values if isinstance(value, list)]
                values = [items[step] for items in lists if -len(items) <= step < len(items)]
            elif isinstance(step, str):
                values = [row[step] for row in rows if step in row]
            else:
                values = [row for row in rows if step.holds(row)]
            in_rows = not isinstance(step, str)
        return values

    def _require(self, key: str, rows: list[dict[str, Any]]) -> None:
        keys = {name: None for row in rows for name in row}
        if rows and key not in keys:
            raise self._entry.unknown(key, f"a key of the state at that point of `{self.text}`", keys)


def flattened(values: list[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]
