"""A baseline: recorded outcomes as JSON that diffs well, and what has moved since."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sabline.errors import Problem, SetupError, printable

_ROW_WIDTH = 240
_ABSENT = object()


class Move(NamedTuple):
    """One value that differs. Each side is JSON text, or `nothing`."""

    path: tuple[str, ...]
    recorded: str
    found: str

    def __str__(self) -> str:
        return printable(f"{' / '.join(self.path)}: {self.recorded} -> {self.found}")


def moves(recorded: Any, found: Any, path: tuple[str, ...] = ()) -> Iterator[Move]:
    if isinstance(recorded, dict) and isinstance(found, dict):
        for key in {**recorded, **found}:
            yield from moves(recorded.get(key, _ABSENT), found.get(key, _ABSENT), (*path, key))
    elif (before := _shown(recorded)) != (after := _shown(found)):
        yield Move(path, before, after)


def file_hash(path: Path) -> str:
    """The same for a file that a checkout or an editor gave CRLF line ends or a byte order mark."""
    return hashlib.sha256(path.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")).hexdigest()


def read_baseline(path: Path, schema: str) -> dict[str, Any]:
    """`schema` names the format and its version, as in `sabline.agentdojo/1`."""
    record_it = "record it again with --record"
    try:
        baseline = json.loads(path.read_bytes())
    except OSError as error:
        raise SetupError(Problem("E204", f"cannot read {path}: {error.strerror}", record_it)) from None
    except ValueError as error:
        raise SetupError(Problem("E207", f"{path} is not JSON: {error}", record_it)) from None
    if not isinstance(baseline, dict) or baseline.get("schema") != schema:
        raise SetupError(Problem("E207", f'{path} does not say "schema": "{schema}"', record_it))
    return baseline


def write_baseline(path: Path, baseline: Mapping[str, Any]) -> None:
    """The old file stays whole until the new one is."""
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_text(_rows(baseline, "") + "\n", encoding="utf-8")
        draft.replace(path)
    except OSError as error:
        raise SetupError(Problem("E204", f"cannot write {path}: {error.strerror}")) from None


def _shown(value: Any) -> str:
    return "nothing" if value is _ABSENT else json.dumps(value, ensure_ascii=False, sort_keys=True)


def _rows(value: Any, indent: str) -> str:
    """What fits on a line stays on it, so that a changed line of a diff names its own case."""
    row = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, dict | list) or (indent and len(row) <= _ROW_WIDTH):
        return row
    inner = indent + " "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _rows(item, inner) for item in value) + f"\n{indent}]"
    rows = (f"{inner}{json.dumps(key, ensure_ascii=False)}: {_rows(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(rows) + f"\n{indent}}}"
