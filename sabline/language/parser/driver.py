"""The shift-reduce loop. It builds the tree as it goes and never recurses, so no program can exhaust the stack."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any

from sabline.errors import ProgramError, Span
from sabline.language.parser import expressions, parameters, patterns, statements, strings, tables  # noqa: F401
from sabline.language.parser.building import BUILDERS
from sabline.language.parser.diagnosis import diagnose
from sabline.language.parser.lookahead import LINE_BREAKS, rest_of_line, settle
from sabline.language.parser.scanner import Scanner
from sabline.language.parser.tables import Production, Tables
from sabline.language.parser.tokens import END, MAX_NESTING, Token, too_deep, too_large
from sabline.language.source import clean_source

MAX_HEIGHT = 1200
"""Leaves room for a flat chain of 1,000 links, each of which is one level of the tree."""

# These nest to the right with no bracket for the scanner to count.
_NESTING = frozenset({"unary", "not_expression", "power_of", "conditional", "lambda_expression"})
# Such a chain is all shifted before any of it is reduced. No program within the limits needs this much stack.
_MAX_STACK = 8 * MAX_HEIGHT

# A symbol on the stack: its value, the span of its first token, its height, and its depth in `_NESTING` rules.
_Entry = tuple[Any, Span, int, int]


def parse(source: str) -> ast.Module:
    """The tree that CPython 3.11 would give, with columns in characters. Raises `ProgramError`."""
    return _drive(settle(Scanner(clean_source(source)).tokens()))


def load_tables() -> None:
    """Does all the reading and importing that `parse` needs, so that it can then run in a confined process."""
    _tables()
    import_module("difflib")  # for "did you mean"


@cache
def _tables() -> Tables:
    return tables.load()


def _drive(tokens: Iterator[Token]) -> ast.Module:
    grammar = _tables()
    actions, productions = grammar.actions, grammar.productions
    states = [grammar.start]
    stack: list[_Entry] = []
    shifted: list[Token] = []
    last = Span(1, 0, 1, 0)
    for token in tokens:
        kind = token.kind
        while (action := actions[states[-1]].get(kind)) is not None and action < 0:
            production = productions[~action]
            if production.renames:
                states[-1] = _after_renames(states[-2], states[-1], kind)
                continue
            kept = len(stack) - production.length
            entry = _reduce(production, stack[kept:], last)
            del stack[kept:], states[kept + 1 :]
            stack.append(entry)
            states.append(actions[states[-1]][production.symbol])
            if kind == END and states[-1] == grammar.accept:
                module: ast.Module = entry[0]
                return module
        if action is None:
            following = [] if kind in LINE_BREAKS else list(rest_of_line(tokens))
            raise diagnose(shifted, token, following, actions[states[-1]].keys())
        if len(stack) > _MAX_STACK:
            raise _too_tall(token.span)
        states.append(action)
        stack.append((token, token.span, 0, 0))
        if kind == "_NEWLINE":
            shifted.clear()  # A diagnosis looks no further back.
        shifted.append(token)
        if kind not in LINE_BREAKS:
            last = token.span
    raise AssertionError("the scanner ends with END, which is either accepted or refused")


@cache
def _after_renames(below: int, state: int, kind: str) -> int:
    """A plain name climbs unchanged through every level of precedence. This takes those steps at once."""
    actions, productions = _tables()[:2]
    while (action := actions[state].get(kind, 0)) < 0 and productions[~action].renames:
        state = actions[below][productions[~action].symbol]
    return state


def _reduce(production: Production, entries: list[_Entry], last: Span) -> _Entry:
    height = nesting = 0
    for _, _, child_height, child_nesting in entries:
        if child_height > height:
            height = child_height
        if child_nesting > nesting:
            nesting = child_nesting
    children: list[Any] = []
    for place, splice in production.children:
        value: Any = None if place is None else entries[place][0]
        if not splice:
            children.append(value)
        elif children:
            children += value
        else:
            children = value  # Growing the same list keeps a long repetition linear.
    first = entries[0][1] if entries else last
    if production.builder is None:
        return children if production.symbol.startswith("_") else children[0], first, height, nesting
    span = Span(first.line, first.column, last.end_line, last.end_column)
    if height >= MAX_HEIGHT:
        raise _too_tall(last)
    if production.builder in _NESTING:
        nesting += 1
        if nesting > MAX_NESTING:
            raise too_deep(first, "unary operators, powers, conditional expressions and lambdas")
    return BUILDERS[production.builder](span, *children), first, height + 1, nesting


def _too_tall(span: Span) -> ProgramError:
    help = f"keep nesting to {MAX_NESTING} levels and a chain to 1,000 links: use variables, a loop or a dict"
    return too_large(span, "this is chained or nested too deeply", help)
