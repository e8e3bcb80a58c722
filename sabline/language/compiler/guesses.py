"""Guessing that an expression works on ordinary data, so that CPython can compute it directly.

A guess is a native expression for the value, one for its label, and the guards under which both are right. The guards
test exact types, so that nothing in a guess runs any of the program or changes anything, and it may be thrown away at
any point. When a guard fails, the runtime computes the expression from the start. The only error that a guess can
raise is an unset name, or an integer too large for a float, which `exceptions.cause_of` puts down to every door.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import NamedTuple

from sabline.language.compiler.nodes import (
    SYMBOLS,
    Operand,
    all_of,
    attribute,
    call,
    compare,
    const,
    item,
    joined,
    literal,
    load,
    negated,
    runtime,
    store,
    variable,
)
from sabline.language.compiler.unit import Unit
from sabline.runtime.limits import CHARACTERS_PER_STEP

_KINDS: dict[str, frozenset[type]] = {
    "int": frozenset({int}),
    "str": frozenset({str}),
    "NUMBERS": frozenset({int, float}),
    "SIMPLE": frozenset({str, int, float, bool, type(None), bytes}),
}
"""By the name of the type, or of the set of types, in `environment`."""

_ARITHMETIC = {
    kind: symbol for kind, symbol in SYMBOLS.items() if symbol in ("+", "-", "*", "/", "//", "%", "&", "|", "^")
}
_SMALL_FACTOR = 1 << 30
_MAX_DEPTH = 6

TEXT_METHODS: dict[str, tuple[type, range]] = {
    **dict.fromkeys(["lower", "upper", "title", "casefold"], (str, range(1))),
    **dict.fromkeys(["strip", "lstrip", "rstrip"], (str, range(2))),
    **dict.fromkeys(["isalnum", "isalpha", "isdigit", "islower", "isspace", "isupper"], (bool, range(1))),
    **dict.fromkeys(["startswith", "endswith"], (bool, range(1, 2))),
}
"""What each gives, and how many texts it takes."""


class NoGuess(Exception):
    pass


class Part(NamedTuple):
    value: ast.expr
    labels: tuple[ast.expr, ...]
    kinds: frozenset[type] | None = None
    """The exact types that the value may have, if the source or a guard has settled that."""

    @classmethod
    def of(cls, operand: Operand) -> Part:
        return cls(operand.value, (operand.label,), None if operand.kind is None else frozenset({operand.kind}))

    def is_a(self, kind: type) -> bool:
        return self.kinds == frozenset({kind})


def type_is(value: ast.expr, name: str) -> ast.expr:
    return compare(call("type", value), ast.In() if name.isupper() else ast.Is(), runtime(name))


class Guess:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.guards: list[ast.expr] = []

    def expression(self, node: ast.expr, depth: int = 0) -> Part:
        if depth > _MAX_DEPTH:
            raise NoGuess

        def part(inner: ast.expr) -> Part:
            return self.expression(inner, depth + 1)

        match node:
            case ast.Constant(value=value):
                return Part.of(literal(value))
            case ast.Name(id=name) if self.unit.scope.kind != "class":
                return Part.of(variable(name).operand)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self.negative(part(operand))
            case ast.BinOp(left=left, op=operator, right=right):
                return self.arithmetic(operator, self.evaluated(part(left), right), part(right))
            case ast.Compare(left=left, ops=[operator], comparators=[right]):
                return self.comparison(operator, self.evaluated(part(left), right), part(right))
            case ast.Subscript(value=container, slice=key):
                return self.item(self.evaluated(part(container), key), part(key))
            case ast.Call(func=ast.Name(id="len"), args=[sized], keywords=[]):
                self.guards.append(compare(part(node.func).value, ast.Is(), runtime("LEN")))
                self.guards.append(negated(variable("len").operand.label))
                return self.length(part(sized))
            case ast.Call(func=ast.Attribute(value=owner, attr="get"), args=[key, *default], keywords=[]) if (
                not default[1:]
            ):
                mapping = self.mapping(part(owner))
                return self.get(
                    mapping, self.checked(part(key), "SIMPLE"), part(default[0] if default else const(None))
                )
            case ast.Call(func=ast.Attribute(value=owner, attr=name), args=args, keywords=[]) if name in TEXT_METHODS:
                return self.text_method(
                    name, self.short_text(part(owner)), [self.short_text(part(arg)) for arg in args]
                )
        raise NoGuess

    def evaluated(self, part: Part, following: ast.expr) -> Part:
        """If two names are unset, the error must be about the first."""
        if isinstance(part.value, ast.Name) and not isinstance(following, ast.Constant | ast.Name):
            self.guards.append(compare(part.value, ast.IsNot(), runtime("MISSING")))
        return part

    def named(self, part: Part) -> Part:
        """So that the value can be used twice."""
        if isinstance(part.value, ast.Name | ast.Constant):
            return part
        name = self.unit.temporary()
        self.guards.append(compare(ast.NamedExpr(store(name), part.value), ast.IsNot(), runtime("MISSING")))
        return part._replace(value=load(name))

    def checked(self, part: Part, kind: str) -> Part:
        if part.kinds is not None and part.kinds <= _KINDS[kind]:
            return part
        if part.kinds is not None and not part.kinds & _KINDS[kind]:
            raise NoGuess
        part = self.named(part)
        self.guards.append(type_is(part.value, kind))
        return part._replace(kinds=_KINDS[kind])

    def short_text(self, part: Part) -> Part:
        """Work on longer text must pay for its size."""
        if part.is_a(str) and isinstance(part.value, ast.Call):
            return part
        part = self.named(self.checked(part, "str"))
        if not (isinstance(part.value, ast.Constant) and len(str(part.value.value)) <= CHARACTERS_PER_STEP):
            self.guards.append(compare(call("len", part.value), ast.LtE(), const(CHARACTERS_PER_STEP)))
        return part

    def negative(self, part: Part) -> Part:
        part = self.checked(part, "NUMBERS")
        return part._replace(value=ast.UnaryOp(ast.USub(), part.value))

    def arithmetic(self, operator: ast.operator, left: Part, right: Part) -> Part:
        symbol = _ARITHMETIC.get(type(operator))
        if symbol is None:
            raise NoGuess
        kind = (
            "int" if symbol in "&|^" else "str" if symbol == "+" and (left.is_a(str) or right.is_a(str)) else "NUMBERS"
        )
        left, right = self.checked(left, kind), self.checked(right, kind)
        if symbol in ("/", "//", "%") and not (isinstance(right.value, ast.Constant) and right.value.value):
            right = self.named(right)
            self.guards.append(right.value)
        if symbol == "*" and not any(isinstance(side.value, ast.Constant) for side in (left, right)):
            # Squaring in a loop doubles the size at each step, so a large factor goes by the runtime's size check.
            right = self.named(right)
            bounds = [right.value, const(_SMALL_FACTOR - 1)]
            self.guards.append(ast.Compare(const(1 - _SMALL_FACTOR), [ast.Lt(), ast.Lt()], bounds))
        return Part(ast.BinOp(left.value, type(operator)(), right.value), left.labels + right.labels, _KINDS[kind])

    def comparison(self, operator: ast.cmpop, left: Part, right: Part) -> Part:
        labels = left.labels + right.labels
        if isinstance(operator, ast.In | ast.NotIn):
            left, right = self.checked(left, "SIMPLE"), self.hashed(right)
            labels += (attribute(right.value, "shape"),)
        elif isinstance(operator, ast.Is | ast.IsNot):
            if not (right.is_a(bool) or right.is_a(type(None))) or left.kinds is not None:
                raise NoGuess
            left = self.checked(left, "SIMPLE")
        else:
            is_text = left.is_a(str) or right.is_a(str)
            kind = "SIMPLE" if isinstance(operator, ast.Eq | ast.NotEq) else "str" if is_text else "NUMBERS"
            left, right = self.checked(left, kind), self.checked(right, kind)
        return Part(compare(left.value, type(operator)(), right.value), labels, frozenset({bool}))

    def container(self, part: Part, test: Callable[[ast.expr], ast.expr]) -> Part:
        if part.kinds is not None:
            raise NoGuess
        part = self.named(part)
        self.guards.append(test(part.value))
        return part

    def mapping(self, part: Part) -> Part:
        return self.container(part, is_plain_dict)

    def hashed(self, part: Part) -> Part:
        """A dict or a set in which a lookup can meet no object of the program's."""
        steady = negated(attribute(runtime("flow"), "unsteady_sets"))
        return self.container(
            part, lambda value: ast.BoolOp(ast.Or(), [is_plain_dict(value), all_of([type_is(value, "set"), steady])])
        )

    def item(self, container: Part, key: Part) -> Part:
        if container.kinds is not None:
            raise NoGuess
        container, key = self.named(container), self.named(self.checked(key, "SIMPLE"))
        found = self.unit.temporary()

        def finding(value: ast.expr) -> ast.expr:
            return compare(ast.NamedExpr(store(found), value), ast.IsNot(), runtime("MISSING"))

        ways = [
            all_of(
                [is_plain_dict(container.value), finding(call("get", container.value, key.value, runtime("MISSING")))]
            )
        ]
        if not key.is_a(str):
            in_range = has_index(container.value, key.value, "SEQUENCES")
            ways.insert(0 if key.is_a(int) else 1, all_of([in_range, finding(item(container.value, key.value))]))
        self.guards.append(ast.BoolOp(ast.Or(), ways) if ways[1:] else ways[0])
        own = item(attribute(container.value, "labels"), key.value)
        return Part(load(found), (own, *container.labels, *key.labels))

    def get(self, mapping: Part, key: Part, default: Part) -> Part:
        key, default = self.named(key), self.named(default)
        found = self.unit.temporary()
        lookup = ast.NamedExpr(store(found), call("get", mapping.value, key.value, runtime("MISSING")))
        is_absent = compare(load(found), ast.Is(), runtime("MISSING"))
        if isinstance(default.value, ast.Name):
            self.evaluated(default, lookup)
        value = self.named(
            Part(ast.IfExp(compare(lookup, ast.Is(), runtime("MISSING")), default.value, load(found)), ())
        )
        when_absent = joined(attribute(mapping.value, "shape"), *default.labels)
        own = ast.IfExp(is_absent, when_absent, item(attribute(mapping.value, "labels"), key.value))
        return Part(value.value, (own, *mapping.labels, *key.labels))

    def length(self, sized: Part) -> Part:
        labels = sized.labels
        if not sized.is_a(str):
            sized = self.container(sized, lambda value: type_is(value, "SIZED"))
            labels += (ast.IfExp(type_is(sized.value, "str"), const(0), attribute(sized.value, "shape")),)
        return Part(call("len", sized.value), labels, _KINDS["int"])

    def text_method(self, name: str, text: Part, args: list[Part]) -> Part:
        gives, counts = TEXT_METHODS[name]
        if len(args) not in counts:
            raise NoGuess
        labels = tuple(label for part in (text, *args) for label in part.labels)
        return Part(call(f"str.{name}", text.value, *[arg.value for arg in args]), labels, frozenset({gives}))


def is_plain_dict(value: ast.expr) -> ast.expr:
    """Its labels are not blurred, so none of its keys is an object of the program's."""
    return all_of([type_is(value, "dict"), type_is(attribute(value, "labels"), "native dict")])


def has_index(sequence: ast.expr, index: ast.expr, kind: str) -> ast.expr:
    size = call("len", sequence)
    in_range = ast.Compare(ast.UnaryOp(ast.USub(), size), [ast.LtE(), ast.Lt()], [index, size])
    return all_of([type_is(sequence, kind), type_is(index, "int"), in_range])
