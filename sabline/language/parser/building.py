"""The register of builders: one function for each rule of the grammar, called with its span and its children."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from sabline.errors import Span
from sabline.language.parser.tokens import Place, invalid, quoted

BUILDERS: dict[str, Callable[..., Any]] = {}

LOAD = ast.Load()

_Builder = TypeVar("_Builder", bound=Callable[..., Any])
_Node = TypeVar("_Node", bound=ast.AST)


def builds(builder: _Builder) -> _Builder:
    BUILDERS[builder.__name__] = builder
    return builder


def placed(span: Span, node: _Node) -> _Node:
    fields: Any = node
    fields.lineno, fields.col_offset, fields.end_lineno, fields.end_col_offset = span
    return node


def refuse_repeats(names: Iterable[tuple[str, Place]], complaint: str, help: str) -> None:
    """`complaint` has `{}` where the name goes."""
    seen = set()
    for name, place in names:
        if name in seen:
            raise invalid(place, complaint.format(quoted(name)), help)
        seen.add(name)
