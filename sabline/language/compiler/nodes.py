"""Short ways to build the nodes that the compiler emits."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

from sabline.runtime.frames import INTERNAL_PREFIX, LABEL_PREFIX, VALUE_PREFIX

LOAD, STORE, DELETE = ast.Load(), ast.Store(), ast.Del()

SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Is: "is", ast.In: "in",
    ast.USub: "unary -", ast.UAdd: "unary +", ast.Invert: "unary ~", ast.Not: "not",
}  # fmt: skip


class Operand(NamedTuple):
    """A value that has been computed. Both parts are names or constants, so each may be used any number of times."""

    value: ast.expr
    label: ast.expr
    kind: type | None = None
    """The value's exact type, if the source shows it."""

    @property
    def pair(self) -> ast.expr:
        return row(self.value, self.label)


def const(value: Any) -> ast.expr:
    return ast.Constant(value)


def literal(value: Any) -> Operand:
    return Operand(const(value), const(0), type(value))


def load(name: str) -> ast.expr:
    return ast.Name(name, LOAD)


def store(name: str) -> ast.Name:
    return ast.Name(name, STORE)


def runtime(name: str) -> ast.expr:
    """One of `environment.RUNTIME`."""
    return load(INTERNAL_PREFIX + name)


def call(function: str | ast.expr, *args: ast.expr, keywords: Sequence[ast.keyword] = ()) -> ast.expr:
    return ast.Call(runtime(function) if isinstance(function, str) else function, list(args), list(keywords))


def row(*items: ast.expr) -> ast.expr:
    return ast.Tuple(list(items), LOAD)


def targets(*items: ast.expr) -> ast.expr:
    return ast.Tuple(list(items), STORE)


def attribute(owner: ast.expr, name: str) -> ast.expr:
    return ast.Attribute(owner, name, LOAD)


def item(container: ast.expr, key: ast.expr, context: ast.expr_context = LOAD) -> ast.expr:
    return ast.Subscript(container, key, context)


def assign(target: str | ast.expr, value: ast.expr) -> ast.stmt:
    return ast.Assign([store(target) if isinstance(target, str) else target], value)


def when(test: ast.expr, body: list[ast.stmt], otherwise: list[ast.stmt] | None = None) -> ast.stmt:
    return ast.If(test, body or [ast.Pass()], otherwise or [])


def negated(test: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.Not(), test)


def compare(left: ast.expr, operator: ast.cmpop, right: ast.expr) -> ast.expr:
    return ast.Compare(left, [operator], [right])


def all_of(tests: Iterable[ast.expr]) -> ast.expr:
    tests = list(tests)
    return ast.BoolOp(ast.And(), tests) if tests[1:] else tests[0] if tests else const(True)


def any_of(tests: list[ast.expr]) -> ast.expr:
    return ast.BoolOp(ast.Or(), tests)


def attempt(body: list[ast.stmt], errors: str, instead: ast.stmt) -> ast.stmt:
    return ast.Try(body, [ast.ExceptHandler(runtime(errors), None, [instead])], [], [])


def joined(*labels: ast.expr) -> ast.expr:
    distinct = {getattr(label, "id", label): label for label in labels if not isinstance(label, ast.Constant)}
    return reduce(lambda left, right: ast.BinOp(left, ast.BitOr(), right), distinct.values()) if distinct else const(0)


def joining(into: str, labels: Sequence[ast.expr]) -> list[ast.stmt]:
    """`into = joined(*labels)`, for code that repeats. Most shadows are 0, and a test is quicker than a `|`."""
    names = list({label.id: label for label in labels if isinstance(label, ast.Name)}.values())
    first = [label for label in labels if not isinstance(label, ast.Name | ast.Constant)] or names[:1]
    rest = [when(name, [ast.AugAssign(store(into), ast.BitOr(), name)]) for name in names if name not in first]
    return [assign(into, joined(*first)), *rest]


def pay_one_step() -> ast.stmt:
    return ast.Expr(call("next", runtime("fuel")))


def steer(label: ast.expr) -> ast.stmt:
    return ast.AugAssign(ast.Attribute(runtime("flow"), "steered", STORE), ast.BitOr(), label)


class Slot(NamedTuple):
    """Two variables, for a value and its label."""

    value: str
    label: str

    @property
    def operand(self) -> Operand:
        return Operand(load(self.value), load(self.label))

    @property
    def target(self) -> ast.expr:
        return targets(store(self.value), store(self.label))

    def take(self, pair: ast.expr) -> ast.stmt:
        return assign(self.target, pair)

    def fill(self, value: ast.expr, label: ast.expr) -> list[ast.stmt]:
        return [assign(self.value, value), assign(self.label, label)]


def variable(name: str) -> Slot:
    return Slot(VALUE_PREFIX + name, LABEL_PREFIX + name)
