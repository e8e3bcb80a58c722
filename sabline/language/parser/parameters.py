"""Builders for the parameters of functions and lambdas. The grammar takes any order, and it is checked here."""

from __future__ import annotations

import ast
from typing import Literal, NamedTuple

from sabline.errors import Span
from sabline.language.parser.building import builds, placed, refuse_repeats
from sabline.language.parser.tokens import Token, invalid, quoted

_ORDER = "the order is: def f(a, /, b, c=1, *rest, d, **options)"


class Parameter(NamedTuple):
    mark: Literal["", "/", "*", "**"]
    span: Span
    name: ast.arg | None = None
    default: ast.expr | None = None


@builds
def annotated_name(at: Span, token: Token, annotation: ast.expr | None = None) -> ast.arg:
    return placed(at, ast.arg(token.value, annotation))


@builds
def plain_parameter(at: Span, name: ast.arg, default: ast.expr | None) -> Parameter:
    return Parameter("", at, name, default)


@builds
def slash_parameter(at: Span) -> Parameter:
    return Parameter("/", at)


@builds
def star_parameter(at: Span, name: ast.arg | None) -> Parameter:
    return Parameter("*", at, name)


@builds
def double_star_parameter(at: Span, name: ast.arg) -> Parameter:
    return Parameter("**", at, name)


@builds
def parameters(at: Span, *given: Parameter) -> ast.arguments:
    built = ast.arguments([], [], None, [], [], None, [])
    star = None
    for parameter in given:
        mark, span, name, default = parameter
        if built.kwarg:
            raise invalid(span, "no parameter can follow the one with `**`", _ORDER)
        if mark == "/":
            if star or built.posonlyargs or not built.args:
                raise invalid(span, "`/` can stand only once, after a parameter and before any `*`", _ORDER)
            built.posonlyargs, built.args = built.args, []
        elif mark == "*":
            if star:
                raise invalid(span, "only one parameter can have a single `*`", _ORDER)
            star, built.vararg = parameter, name
        elif mark == "**":
            built.kwarg = name
        elif name and star:
            built.kwonlyargs.append(name)
            built.kw_defaults.append(default)
        elif name:
            if default:
                built.defaults.append(default)
            elif built.defaults:
                message = f"the parameter {quoted(name.arg)} has no default, but follows one that has"
                raise invalid(span, message, "move it before the parameters with defaults, or give it one")
            built.args.append(name)
    if star and not star.name and not built.kwonlyargs:
        raise invalid(star.span, "a bare `*` must be followed by a named parameter", "remove the `*`")
    names = ((parameter.name.arg, parameter.name) for parameter in given if parameter.name)
    refuse_repeats(names, "two parameters are named {}", "rename one of them")
    return built
