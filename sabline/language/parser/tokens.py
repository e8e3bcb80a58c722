"""Tokens, and the errors that point at them."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from sabline.errors import Problem, ProgramError, Span

MAX_NESTING = 100

KEYWORDS = frozenset(
    "False None True and as assert async await break class continue def del elif else except finally for from "  # noqa: SIM905
    "global if import in is lambda nonlocal not or pass raise return try while with yield".split()
)
CLOSERS = {"(": ")", "[": "]", "{": "}"}
END = "$END"


class Token(NamedTuple):
    kind: str
    """A terminal of the grammar. A keyword or an operator is its own kind."""
    value: Any
    """The normalised name, the number, the decoded string; otherwise the text."""
    span: Span


Place = Span | Token | ast.AST


def span_of(place: Place) -> Span:
    if isinstance(place, Span):
        return place
    if isinstance(place, Token):
        return place.span
    node: Any = place
    return Span(node.lineno, node.col_offset, node.end_lineno, node.end_col_offset)


def invalid(place: Place, message: str, help: str) -> ProgramError:
    """No version of Python would accept this."""
    return ProgramError(Problem("E101", message, help, span_of(place)))


def unsupported(place: Place, message: str, help: str) -> ProgramError:
    """Some Python accepts this, but it is not in the language."""
    return ProgramError(Problem("E102", message, help, span_of(place)))


def too_large(place: Place, message: str, help: str) -> ProgramError:
    return ProgramError(Problem("E105", message, help, span_of(place)))


def too_deep(place: Place, what: str) -> ProgramError:
    help = "move the inner parts into variables or functions of their own"
    return too_large(place, f"{what} are nested more than {MAX_NESTING} deep", help)


def quoted(text: str) -> str:
    """Program text for a message, which must stay short whatever the program holds."""
    return f"`{text}`" if len(text) <= 40 else f"`{text[:40]}…`"
