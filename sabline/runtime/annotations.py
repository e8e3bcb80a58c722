"""Reading the text of an annotation as a tree of names. Nothing in it is evaluated."""

from __future__ import annotations

import re
from typing import NamedTuple

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|#[^\n]*|\.\.\.|-?\d[\w.]*|[^\W\d][\w.]*|\S""")
_ESCAPES = {"\\": "\\", "'": "'", '"': '"', "n": "\n", "t": "\t"}
_CONSTANTS = {"True": True, "False": False, "None": None}
_MAX_DEPTH = 30


class Unreadable(Exception):
    """The annotation is more than names, subscripts, `|` and literals."""


class Term(NamedTuple):
    """`list[int]`. A union is named `Union`, and a literal has no name."""

    name: str
    parameters: tuple[Term, ...] = ()
    value: object = None


def read_annotation(text: str) -> Term:
    tokens = [token for token in reversed(_TOKEN.findall(text)) if not token.startswith("#")]
    term = _union(tokens, 0)
    if tokens:
        raise Unreadable
    return term


def _takes(tokens: list[str], wanted: str) -> bool:
    return tokens[-1:] == [wanted] and bool(tokens.pop())


def _union(tokens: list[str], depth: int) -> Term:
    options = [_term(tokens, depth)]
    while _takes(tokens, "|"):
        options.append(_term(tokens, depth))
    return Term("Union", tuple(options)) if options[1:] else options[0]


def _term(tokens: list[str], depth: int) -> Term:
    if not tokens or depth > _MAX_DEPTH:
        raise Unreadable
    token = tokens.pop()
    if token == "(":
        inner = _union(tokens, depth + 1)
        if not _takes(tokens, ")"):
            raise Unreadable
        return inner
    if token in _CONSTANTS:
        return Term("", value=_CONSTANTS[token])
    if token[0] in "'\"" and token[1:]:
        return Term("", value=re.sub(r"\\(.)", _unescaped, token[1:-1]))
    if re.fullmatch(r"-?\d{1,18}", token):
        return Term("", value=int(token))
    if token != "..." and not all(map(str.isidentifier, token.split("."))):
        raise Unreadable
    return Term(token, _parameters(tokens, depth + 1) if _takes(tokens, "[") else ())


def _parameters(tokens: list[str], depth: int) -> tuple[Term, ...]:
    parameters = []
    while not _takes(tokens, "]"):
        parameters.append(_union(tokens, depth))
        if not _takes(tokens, ",") and tokens[-1:] != ["]"]:
            raise Unreadable
    return tuple(parameters)


def _unescaped(escape: re.Match[str]) -> str:
    if escape[1] not in _ESCAPES:
        raise Unreadable
    return _ESCAPES[escape[1]]
