"""Common operations done in line, in code that repeats.

Each shortcut is guarded by exact types so that it cannot raise or run any of the program, and gives the same value
and label as the runtime's function, which takes every other case.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import NamedTuple

from sabline.language.compiler.nodes import (
    Operand,
    all_of,
    assign,
    attribute,
    call,
    compare,
    const,
    item,
    joined,
    load,
    negated,
    runtime,
    steer,
    when,
)
from sabline.language.compiler.unit import Unit
from sabline.runtime.values import SIMPLE

_INTEGER_OPERATORS: dict[str, type[ast.operator]] = {
    "+": ast.Add, "-": ast.Sub, "*": ast.Mult, "//": ast.FloorDiv, "%": ast.Mod,
    "&": ast.BitAnd, "|": ast.BitOr, "^": ast.BitXor,
}  # fmt: skip
_COMPARISONS: dict[str, type[ast.cmpop]] = {
    "==": ast.Eq, "!=": ast.NotEq, "<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE, "is": ast.Is,
}  # fmt: skip

Guards = Sequence[ast.expr | bool]


class Shortcut(NamedTuple):
    guards: Guards
    """A bool is one that the source has settled."""
    value: ast.expr
    label: ast.expr


def is_a(operand: Operand, kind: str) -> ast.expr | bool:
    if operand.kind is not None:
        return operand.kind.__name__ == kind
    return compare(call("type", operand.value), ast.Is(), runtime(kind))


def is_simple(operand: Operand) -> ast.expr | bool:
    if operand.kind is not None:
        return operand.kind in SIMPLE
    return compare(call("type", operand.value), ast.In(), runtime("SIMPLE"))


def branch(unit: Unit, guards: Guards, quick: list[ast.stmt], slow: list[ast.stmt]) -> list[ast.stmt]:
    tests = [guard for guard in guards if not isinstance(guard, bool)]
    if any(guard is False for guard in guards) or not unit.repeats:
        return slow
    return [when(all_of(tests), quick, slow)] if tests else quick


def computed(unit: Unit, shortcuts: Sequence[Shortcut], general: ast.expr) -> Operand:
    slot = unit.slot()
    statements = [slot.take(general)]
    for guards, value, label in reversed(shortcuts):
        statements = branch(unit, guards, slot.fill(value, label), statements)
    unit.emit(*statements)
    return slot.operand


def decided(unit: Unit, shortcuts: Sequence[Shortcut], general: ast.expr) -> ast.expr:
    """As `computed` followed by a test of truth, for shortcuts that give a bool."""
    answer = unit.temporary()
    statements = [assign(answer, call("truth", general))]
    for guards, value, label in reversed(shortcuts):
        if isinstance(label, ast.BinOp):
            held = unit.temporary()
            quick = [assign(held, label), *steer(load(held))]
        else:
            quick = steer(label)
        statements = branch(unit, guards, [assign(answer, value), *quick], statements)
    unit.emit(*statements)
    return load(answer)


def for_truth(operand: Operand) -> list[Shortcut]:
    return [Shortcut([is_simple(operand)], operand.value, operand.label)]


def for_arithmetic(symbol: str, left: Operand, right: Operand) -> list[Shortcut]:
    if symbol not in _INTEGER_OPERATORS:
        return []
    guards = [is_a(left, "int"), is_a(right, "int")]
    if symbol in ("//", "%"):
        guards.append(bool(right.value.value) if isinstance(right.value, ast.Constant) else right.value)
    if symbol == "*" and left.kind is None and right.kind is None:
        # Squaring in a loop doubles the size at each step, so a large factor goes by the size check.
        guards.append(ast.Compare(const(-(1 << 64)), [ast.Lt(), ast.Lt()], [right.value, const(1 << 64)]))
    value = ast.BinOp(left.value, _INTEGER_OPERATORS[symbol](), right.value)
    return [Shortcut(guards, value, joined(left.label, right.label))]


def for_comparison(symbol: str, left: Operand, right: Operand) -> list[Shortcut]:
    label = joined(left.label, right.label)
    if symbol == "in":
        shape = attribute(right.value, "shape")
        is_hashed = compare(call("type", right.value), ast.In(), runtime("HASHED"))
        guards: Guards = [right.kind is None, is_hashed, is_simple(left)]
        return [Shortcut(guards, compare(left.value, ast.In(), right.value), joined(label, shape))]
    value = compare(left.value, _COMPARISONS[symbol](), right.value)
    if symbol == "is":
        return [Shortcut([left.kind is None, right.kind in (bool, type(None)), is_simple(left)], value, label)]
    if symbol in ("==", "!=") and int not in (left.kind, right.kind):
        return [Shortcut([is_simple(left), is_simple(right)], value, label)]
    return [Shortcut([is_a(left, "int"), is_a(right, "int")], value, label)]


def _found_in(mapping: Operand, key: Operand) -> Shortcut:
    guards = [is_a(mapping, "dict"), is_simple(key), compare(key.value, ast.In(), mapping.value)]
    own = item(attribute(mapping.value, "labels"), key.value)
    return Shortcut(guards, item(mapping.value, key.value), joined(own, mapping.label, key.label))


def for_item(container: Operand, key: Operand) -> list[Shortcut]:
    in_range = ast.Compare(const(0), [ast.LtE(), ast.Lt()], [key.value, call("len", container.value)])
    picked = _found_in(container, key)
    from_list = picked._replace(guards=[is_a(container, "list"), is_a(key, "int"), in_range])
    return [from_list] if key.kind is int else [picked, from_list]


def for_format(operand: Operand) -> list[Shortcut]:
    return [Shortcut([is_a(operand, "str")], operand.value, operand.label)]


def set_item(unit: Unit, container: Operand, key: Operand, new: Operand) -> None:
    unit.emit(ast.Expr(call("set_item", container.pair, key.pair, new.pair)))


def invoker(unit: Unit, function: Operand) -> ast.expr:
    general = call("callee", function.pair)
    if not unit.repeats or function.kind is not None:
        return general
    is_invocable = compare(call("type", function.value), ast.In(), runtime("INVOCABLE"))
    return ast.IfExp(all_of([is_invocable, negated(function.label)]), attribute(function.value, "invoke"), general)
