"""Builders for strings and f-strings, which join with their neighbours."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from sabline.errors import Span
from sabline.language.parser.building import builds, placed
from sabline.language.parser.tokens import Token, invalid

_Part = Token | ast.FormattedValue


@builds
def strings(at: Span, *parts: Any) -> ast.Constant | ast.JoinedStr:
    plain = [part.value for part in parts if isinstance(part, Token) and part.kind == "STRING"]
    in_bytes = sum("b" in prefix for prefix, _ in plain)
    if 0 < in_bytes < len(parts):
        raise invalid(at, "bytes and text cannot be joined", "give every piece the prefix `b`, or none of them")
    kind = "u" if parts[0].kind == "STRING" and parts[0].value[0] == "u" else None
    if len(plain) < len(parts):
        return placed(at, ast.JoinedStr(_values(parts, kind)))
    empty: Any = b"" if in_bytes else ""
    return placed(at, ast.Constant(empty.join(value for _, value in plain), kind))


@builds
def field(at: Span, value: ast.expr, conversion: Token | None, spec: ast.JoinedStr | None) -> ast.FormattedValue:
    return placed(at, ast.FormattedValue(value, ord(conversion.value) if conversion else -1, spec))


@builds
def format_spec(at: Span, *parts: _Part) -> ast.JoinedStr:
    return placed(at, ast.JoinedStr(_values(parts, None)))


def _values(parts: Iterable[_Part], kind: str | None) -> list[ast.expr]:
    """The fields, with each run of text between them as one constant."""
    values: list[ast.expr] = []
    for is_text, group in groupby(parts, lambda part: isinstance(part, Token)):
        run: list[Any] = list(group)
        if not is_text:
            values += run
        elif text := "".join(map(_text, run)):
            values.append(placed(Span(*run[0].span[:2], *run[-1].span[2:]), ast.Constant(text, kind)))
    return values


def _text(token: Token) -> str:
    if token.kind == "FSTRING_START":
        return ""
    return str(token.value[1] if token.kind == "STRING" else token.value)
