"""Builders for expressions."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from sabline.errors import Span
from sabline.language.parser.building import LOAD, builds, placed, refuse_repeats
from sabline.language.parser.targets import as_target
from sabline.language.parser.tokens import Token, invalid

BINARY: dict[str, ast.operator] = {
    "+": ast.Add(),
    "-": ast.Sub(),
    "*": ast.Mult(),
    "/": ast.Div(),
    "//": ast.FloorDiv(),
    "%": ast.Mod(),
    "**": ast.Pow(),
    "@": ast.MatMult(),
    "&": ast.BitAnd(),
    "|": ast.BitOr(),
    "^": ast.BitXor(),
    "<<": ast.LShift(),
    ">>": ast.RShift(),
}
_UNARY: dict[str, ast.unaryop] = {"+": ast.UAdd(), "-": ast.USub(), "~": ast.Invert()}
_COMPARISONS: dict[str, ast.cmpop] = {
    "==": ast.Eq(),
    "!=": ast.NotEq(),
    "<": ast.Lt(),
    "<=": ast.LtE(),
    ">": ast.Gt(),
    ">=": ast.GtE(),
    "in": ast.In(),
    "not in": ast.NotIn(),
    "is": ast.Is(),
    "is not": ast.IsNot(),
}
_SINGLETONS = {"None": None, "True": True, "False": False}


class Arguments(NamedTuple):
    positional: list[ast.expr]
    keywords: list[ast.keyword]


class Entry(NamedTuple):
    key: ast.expr | None
    value: ast.expr


@builds
def name(at: Span, token: Token) -> ast.Name:
    return placed(at, ast.Name(token.value, LOAD))


@builds
def number(at: Span, token: Token) -> ast.Constant:
    return placed(at, ast.Constant(token.value))


@builds
def singleton(at: Span, token: Token) -> ast.Constant:
    return placed(at, ast.Constant(_SINGLETONS[token.kind]))


@builds
def ellipsis(at: Span) -> ast.Constant:
    return placed(at, ast.Constant(...))


@builds
def tuple_display(at: Span, *elements: ast.expr) -> ast.Tuple:
    return placed(at, ast.Tuple(list(elements), LOAD))


@builds
def list_display(at: Span, *elements: ast.expr) -> ast.List:
    return placed(at, ast.List(list(elements), LOAD))


@builds
def set_display(at: Span, *elements: ast.expr) -> ast.Set:
    return placed(at, ast.Set(list(elements)))


@builds
def dict_display(at: Span, *entries: Entry) -> ast.Dict:
    return placed(at, ast.Dict([entry.key for entry in entries], [entry.value for entry in entries]))


@builds
def pair(at: Span, key: ast.expr, value: ast.expr) -> Entry:
    return Entry(key, value)


@builds
def unpacked_entries(at: Span, value: ast.expr) -> Entry:
    return Entry(None, value)


@builds
def starred(at: Span, value: ast.expr) -> ast.Starred:
    return placed(at, ast.Starred(value, LOAD))


@builds
def lone_starred(at: Span, value: ast.Starred) -> None:
    raise invalid(value, "a starred expression cannot stand alone", "put it in a list, `[*items]`, or drop the `*`")


@builds
def for_clause(
    at: Span, is_async: Token | None, target: ast.expr, source: ast.expr, *conditions: ast.expr
) -> ast.comprehension:
    return ast.comprehension(as_target(target), source, list(conditions), int(is_async is not None))


@builds
def generator(at: Span, element: ast.expr, *clauses: ast.comprehension) -> ast.GeneratorExp:
    return placed(at, ast.GeneratorExp(element, list(clauses)))


@builds
def list_comprehension(at: Span, element: ast.expr, *clauses: ast.comprehension) -> ast.ListComp:
    return placed(at, ast.ListComp(element, list(clauses)))


@builds
def set_comprehension(at: Span, element: ast.expr, *clauses: ast.comprehension) -> ast.SetComp:
    return placed(at, ast.SetComp(element, list(clauses)))


@builds
def dict_comprehension(at: Span, entry: Entry, *clauses: ast.comprehension) -> ast.DictComp:
    assert entry.key
    return placed(at, ast.DictComp(entry.key, entry.value, list(clauses)))


@builds
def attribute(at: Span, owner: ast.expr, token: Token) -> ast.Attribute:
    return placed(at, ast.Attribute(owner, token.value, LOAD))


@builds
def subscript(at: Span, container: ast.expr, index: ast.expr) -> ast.Subscript:
    return placed(at, ast.Subscript(container, index, LOAD))


@builds
def slice_range(at: Span, lower: ast.expr | None, upper: ast.expr | None, stride: ast.expr | None) -> ast.Slice:
    return placed(at, ast.Slice(lower, upper, stride))


@builds
def step(at: Span, stride: ast.expr | None) -> ast.expr | None:
    return stride


@builds
def call(at: Span, function: ast.expr, given: Arguments) -> ast.Call:
    return placed(at, ast.Call(function, given.positional, given.keywords))


@builds
def call_with_generator(at: Span, function: ast.expr, argument: ast.GeneratorExp) -> ast.Call:
    return placed(at, ast.Call(function, [argument], []))


@builds
def arguments(at: Span, *given: ast.expr | ast.keyword) -> Arguments:
    positional: list[ast.expr] = []
    keywords: list[ast.keyword] = []
    after_double_star = False
    for argument in given:
        if isinstance(argument, ast.keyword):
            keywords.append(argument)
            after_double_star |= argument.arg is None
        elif after_double_star or (keywords and not isinstance(argument, ast.Starred)):
            help = "move it before the keyword arguments, or give it a name too"
            raise invalid(argument, "a positional argument cannot follow a keyword argument", help)
        else:
            positional.append(argument)
    named = ((keyword.arg, keyword) for keyword in keywords if keyword.arg)
    refuse_repeats(named, "the argument {} is given twice", "remove one of them")
    return Arguments(positional, keywords)


@builds
def keyword_argument(at: Span, token: Token, value: ast.expr) -> ast.keyword:
    return placed(at, ast.keyword(token.value, value))


@builds
def unpacked_keywords(at: Span, value: ast.expr) -> ast.keyword:
    return placed(at, ast.keyword(None, value))


@builds
def await_expression(at: Span, value: ast.expr) -> ast.Await:
    return placed(at, ast.Await(value))


@builds
def power_of(at: Span, base: ast.expr, exponent: ast.expr) -> ast.BinOp:
    return placed(at, ast.BinOp(base, BINARY["**"], exponent))


@builds
def unary(at: Span, operator: Token, operand: ast.expr) -> ast.UnaryOp:
    return placed(at, ast.UnaryOp(_UNARY[operator.kind], operand))


@builds
def binary(at: Span, left: ast.expr, operator: Token, right: ast.expr) -> ast.BinOp:
    return placed(at, ast.BinOp(left, BINARY[operator.kind], right))


@builds
def comparison_operator(at: Span, *words: Token) -> ast.cmpop:
    return _COMPARISONS[" ".join(word.kind for word in words)]


@builds
def compare(at: Span, left: ast.expr, *operators_and_operands: Any) -> ast.Compare:
    return placed(at, ast.Compare(left, list(operators_and_operands[::2]), list(operators_and_operands[1::2])))


@builds
def not_expression(at: Span, operand: ast.expr) -> ast.UnaryOp:
    return placed(at, ast.UnaryOp(ast.Not(), operand))


@builds
def and_expression(at: Span, *operands: ast.expr) -> ast.BoolOp:
    return placed(at, ast.BoolOp(ast.And(), list(operands)))


@builds
def or_expression(at: Span, *operands: ast.expr) -> ast.BoolOp:
    return placed(at, ast.BoolOp(ast.Or(), list(operands)))


@builds
def conditional(at: Span, if_true: ast.expr, test: ast.expr, if_false: ast.expr) -> ast.IfExp:
    return placed(at, ast.IfExp(test, if_true, if_false))


@builds
def lambda_expression(at: Span, parameters: ast.arguments, body: ast.expr) -> ast.Lambda:
    return placed(at, ast.Lambda(parameters, body))


@builds
def walrus(at: Span, token: Token, value: ast.expr) -> ast.NamedExpr:
    return placed(at, ast.NamedExpr(placed(token.span, ast.Name(token.value, ast.Store())), value))


@builds
def yield_value(at: Span, value: ast.expr | None) -> ast.Yield:
    return placed(at, ast.Yield(value))


@builds
def yield_from(at: Span, value: ast.expr) -> ast.YieldFrom:
    return placed(at, ast.YieldFrom(value))
