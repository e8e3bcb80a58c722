"""Builders for `match`, with the checks that CPython makes when it compiles one."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from sabline.errors import Span
from sabline.language.parser.building import builds, placed, refuse_repeats
from sabline.language.parser.expressions import binary
from sabline.language.parser.tokens import Token, invalid, quoted


class Keyed(NamedTuple):
    """`key: pattern` in a mapping, or `name=pattern` in a class pattern."""

    key: Any
    pattern: ast.pattern


@builds
def match_statement(at: Span, subject: ast.expr, *cases: ast.match_case) -> ast.Match:
    for case in cases[:-1]:
        if case.guard is None:
            _refuse_catch_all(case.pattern, "cases")
    return placed(at, ast.Match(subject, list(cases)))


@builds
def case_block(at: Span, pattern: ast.pattern, guard: ast.expr | None, body: list[ast.stmt]) -> ast.match_case:
    _bound_names(pattern)
    return ast.match_case(pattern, guard, body)


@builds
def as_pattern(at: Span, pattern: ast.pattern, name: Token) -> ast.MatchAs:
    if name.value == "_":
        raise invalid(name, "`_` cannot follow `as`", "choose a name, or remove `as _`")
    return placed(at, ast.MatchAs(pattern, name.value))


@builds
def or_pattern(at: Span, *alternatives: ast.pattern) -> ast.MatchOr:
    for alternative in alternatives[:-1]:
        _refuse_catch_all(alternative, "alternatives")
    return placed(at, ast.MatchOr(list(alternatives)))


@builds
def literal_pattern(at: Span, value: ast.expr) -> ast.pattern:
    if isinstance(value, ast.Constant) and (value.value is None or isinstance(value.value, bool)):
        return placed(at, ast.MatchSingleton(value.value))
    _refuse_fstring(value)
    return placed(at, ast.MatchValue(value))


@builds
def negative_number(at: Span, number: ast.Constant) -> ast.UnaryOp:
    return placed(at, ast.UnaryOp(ast.USub(), number))


@builds
def complex_literal(at: Span, real: ast.expr, sign: Token, imaginary: ast.Constant) -> ast.BinOp:
    if isinstance(_constant(real), complex) or not isinstance(imaginary.value, complex):
        raise invalid(at, "a pattern cannot do arithmetic", "write the result, or a guard: `case n if n == 1 + 2:`")
    return binary(at, real, sign, imaginary)


@builds
def reference_pattern(at: Span, reference: ast.Name | ast.Attribute) -> ast.pattern:
    if isinstance(reference, ast.Name):
        return placed(at, ast.MatchAs(None, None if reference.id == "_" else reference.id))
    _refuse_wildcard_root(reference)
    return placed(at, ast.MatchValue(reference))


@builds
def sequence_pattern(at: Span, *items: ast.pattern) -> ast.MatchSequence:
    stars = [item for item in items if isinstance(item, ast.MatchStar)]
    if len(stars) > 1:
        raise invalid(stars[1], "only one name in a sequence pattern can be starred", "keep one `*`")
    return placed(at, ast.MatchSequence(list(items)))


@builds
def star_pattern(at: Span, name: Token) -> ast.MatchStar:
    return placed(at, ast.MatchStar(None if name.value == "_" else name.value))


@builds
def key_pattern(at: Span, key: ast.expr, pattern: ast.pattern) -> Keyed:
    if isinstance(key, ast.Name):
        help = 'put it in quotes, "name", or use a dotted name such as `Keys.NAME`'
        raise invalid(key, "a key in a mapping pattern cannot be a plain name", help)
    _refuse_fstring(key)
    return Keyed(key, pattern)


@builds
def rest_pattern(at: Span, name: Token) -> Token:
    if name.value == "_":
        raise invalid(at, "`**_` is not allowed in a mapping pattern", "remove it: other keys are ignored anyway")
    return name


@builds
def mapping_pattern(at: Span, *entries: Keyed | Token) -> ast.MatchMapping:
    keys, patterns, rest, seen = [], [], None, set()
    for entry in entries:
        if rest:
            raise invalid(rest, "the name with `**` must be last in a mapping pattern", "move it to the end")
        if isinstance(entry, Token):
            rest = entry
            continue
        if not isinstance(entry.key, ast.Attribute):
            if _identity(entry.key) in seen:
                raise invalid(entry.key, "this key stands twice in the mapping pattern", "remove one of them")
            seen.add(_identity(entry.key))
        keys.append(entry.key)
        patterns.append(entry.pattern)
    return placed(at, ast.MatchMapping(keys, patterns, rest.value if rest else None))


@builds
def keyword_pattern(at: Span, name: Token, pattern: ast.pattern) -> Keyed:
    return Keyed(name, pattern)


@builds
def class_pattern(at: Span, reference: ast.expr, *given: ast.pattern | Keyed) -> ast.MatchClass:
    _refuse_wildcard_root(reference)
    positional: list[ast.pattern] = []
    named: list[Keyed] = []
    for argument in given:
        if isinstance(argument, Keyed):
            named.append(argument)
        elif named:
            raise invalid(argument, "a positional pattern cannot follow a named one", "move it before the named ones")
        else:
            positional.append(argument)
    refuse_repeats(((name.value, name) for name, _ in named), "the attribute {} is matched twice", "remove one of them")
    names, patterns = [name.value for name, _ in named], [pattern for _, pattern in named]
    return placed(at, ast.MatchClass(reference, positional, names, patterns))


def _constant(literal: Any) -> Any:
    if isinstance(literal, ast.UnaryOp):
        return -_constant(literal.operand)
    if isinstance(literal, ast.BinOp):
        real, imaginary = _constant(literal.left), _constant(literal.right)
        try:
            return real + imaginary if isinstance(literal.op, ast.Add) else real - imaginary
        except OverflowError:
            raise invalid(literal, "this complex number is too large", "write a smaller one") from None
    return literal.value


def _identity(key: ast.expr) -> str:
    """Equal for equal keys. It is text because a program could choose numbers whose hashes all collide."""
    value = _constant(key)
    if not isinstance(value, int | float | complex):
        return repr(value)
    return " ".join(hex(int(part)) if part % 1 == 0 else repr(part) for part in (value.real, value.imag))


def _refuse_fstring(value: ast.expr) -> None:
    if isinstance(value, ast.JoinedStr):
        raise invalid(value, "a pattern cannot hold an f-string", 'use a guard: `case text if text == f"…":`')


def _refuse_wildcard_root(reference: ast.expr) -> None:
    while isinstance(reference, ast.Attribute):
        reference = reference.value
    if isinstance(reference, ast.Name) and reference.id == "_":
        raise invalid(reference, "`_` in a pattern matches anything, and names nothing", "use another name")


def _refuse_catch_all(pattern: ast.pattern | None, others: str) -> None:
    if isinstance(pattern, ast.MatchOr):
        _refuse_catch_all(pattern.patterns[-1], others)
    elif isinstance(pattern, ast.MatchAs) and pattern.pattern:
        _refuse_catch_all(pattern.pattern, others)
    elif isinstance(pattern, ast.MatchAs):
        help = "move it to the end"
        if pattern.name:
            help += f"; to compare with a variable, write {quoted(f'case value if value == {pattern.name}:')}"
        message = f"{quoted(pattern.name or '_')} matches anything, so the {others} after it can never be reached"
        raise invalid(pattern, message, help)


def _bound_names(pattern: ast.pattern) -> list[tuple[str, ast.pattern]]:
    names, pending = [], [pattern]
    while pending:
        part = pending.pop()
        if isinstance(part, ast.MatchOr):
            names += _names_of_alternatives(part.patterns)
            continue
        if name := getattr(part, "name", None) or getattr(part, "rest", None):
            names.append((name, part))
        pending += reversed([child for child in ast.iter_child_nodes(part) if isinstance(child, ast.pattern)])
    refuse_repeats(names, "this pattern binds {} twice", "use two names, and compare them in a guard: `if a == b`")
    return names


def _names_of_alternatives(alternatives: list[ast.pattern]) -> list[tuple[str, ast.pattern]]:
    first = _bound_names(alternatives[0])
    for alternative in alternatives[1:]:
        if dict(_bound_names(alternative)).keys() != dict(first).keys():
            help = "bind the same names in each, or write one `case` for each"
            raise invalid(alternative, "the alternatives of this pattern bind different names", help)
    return first
