"""Binding arguments for a signature that the program has declared without a `def`, such as a dataclass's."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any

from sabline.runtime.flow import Pair


def _arguments() -> dict[str, Any]:
    return locals()


def binder(
    name: str, positional: Sequence[str], keyword_only: Sequence[str], defaults: Mapping[str, Pair]
) -> Callable[..., dict[str, Pair]]:
    """A function of this signature that gives its arguments by name. CPython binds them, and words the errors.

    The names must be distinct, and the positional ones that have defaults must come last.
    """
    names = (*positional, *keyword_only)
    code = _arguments.__code__.replace(
        co_argcount=len(positional), co_kwonlyargcount=len(keyword_only), co_nlocals=len(names), co_varnames=names
    )
    bind = FunctionType(code, {}, name, tuple(defaults[key] for key in positional if key in defaults))
    bind.__kwdefaults__ = {key: defaults[key] for key in keyword_only if key in defaults}
    bind.__qualname__ = name
    return bind
