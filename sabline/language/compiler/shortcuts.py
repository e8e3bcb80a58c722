"""In code that repeats, a guess (see `guesses`) is tried first, and the runtime takes every other case."""

from __future__ import annotations

import ast
from collections.abc import Callable

from sabline.language.compiler.guesses import Guess, NoGuess, Part, has_index, type_is
from sabline.language.compiler.nodes import (
    STORE,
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

Guessing = Callable[[Guess], Part]


def _attempt(unit: Unit, guessing: Guessing) -> tuple[ast.expr, Part] | None:
    if not unit.repeats:
        return None
    guess = Guess(unit)
    try:
        part = guessing(guess)
    except NoGuess:
        return None
    return all_of(guess.guards), part


def computed(unit: Unit, guessing: Guessing, in_general: Callable[[], Operand]) -> Operand:
    attempt = _attempt(unit, guessing)
    if attempt is None:
        return in_general()
    guard, part = attempt
    slot = unit.slot()
    with unit.block(repeats=False) as otherwise:
        operand = in_general()
        unit.emit(*slot.fill(operand.value, operand.label))
    unit.emit(when(guard, slot.fill(part.value, joined(*part.labels)), otherwise))
    return slot.operand


def decided(unit: Unit, guessing: Guessing, in_general: Callable[[], ast.expr]) -> ast.expr:
    """For a branch. The guess must give a simple value."""
    attempt = _attempt(unit, guessing)
    if attempt is None:
        return in_general()
    guard, part = attempt
    answer, label = unit.temporary(), joined(*part.labels)
    quick = [assign(answer, part.value)]
    if not isinstance(label, ast.Name | ast.Constant):
        held = unit.temporary()
        quick.append(assign(held, label))
        label = load(held)
    with unit.block(repeats=False) as otherwise:
        unit.emit(assign(answer, in_general()))
    unit.emit(when(guard, quick + steer(label), otherwise))
    return load(answer)


def _nothing_waits() -> ast.expr:
    """Otherwise `values.touch` has more to do than steer."""
    return compare(attribute(runtime("flow"), "touched"), ast.Is(), const(None))


def _touching(holder: Operand, *labels: ast.expr) -> ast.stmt:
    label = joined(attribute(holder.value, "shape"), holder.label, *labels)
    return ast.AugAssign(ast.Attribute(runtime("flow"), "steered", STORE), ast.BitOr(), label)


def set_item(unit: Unit, container: Operand, key: Operand, new: Operand) -> None:
    general = ast.Expr(call("set_item", container.pair, key.pair, new.pair))
    if not unit.repeats or container.kind is not None or key.kind not in (None, int, str):
        unit.emit(general)
        return
    labels = attribute(container.value, "labels")
    owns_its_labels = type_is(attribute(container.value, "key_labels"), "native dict")
    has_key = [
        type_is(container.value, "dict"),
        owns_its_labels,
        type_is(key.value, "SIMPLE"),
        compare(key.value, ast.In(), labels),
    ]
    slot_exists = ast.BoolOp(ast.Or(), [all_of(has_key), has_index(container.value, key.value, "list")])
    quick = [
        assign(item(container.value, key.value, STORE), new.value),
        assign(item(labels, key.value, STORE), new.label),
        _touching(container, key.label),
    ]
    unit.emit(when(all_of([slot_exists, _nothing_waits()]), quick, [general]))


def append(unit: Unit, receiver: Operand, argument: ast.expr) -> Operand:
    """`receiver.append(argument)`. The method is looked up before the argument is computed, as in CPython."""
    lookup = call("method", receiver.pair, const("append"))
    invoke = unit.keep(ast.IfExp(type_is(receiver.value, "list"), const(None), lookup))
    new, slot = unit.value(argument), unit.slot()
    quick = [
        ast.Expr(call("list.append", receiver.value, new.value)),
        ast.Expr(call(attribute(attribute(receiver.value, "labels"), "append"), new.label)),
        _touching(receiver),
        *slot.fill(const(None), const(0)),
    ]
    general = slot.take(call(ast.BoolOp(ast.Or(), [invoke, lookup]), receiver.pair, new.pair))
    unit.emit(when(all_of([negated(invoke), _nothing_waits()]), quick, [general]))
    return slot.operand


def invoker(unit: Unit, function: Operand) -> ast.expr:
    general = call("callee", function.pair)
    if not unit.repeats or function.kind is not None:
        return general
    is_plain = all_of([type_is(function.value, "INVOCABLE"), negated(function.label)])
    return ast.IfExp(is_plain, attribute(function.value, "invoke"), general)
