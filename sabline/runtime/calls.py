"""Calling: which function was called steers the run."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from sabline.runtime.flow import Pair, blame, flow
from sabline.runtime.natives import Invoke
from sabline.runtime.objects import CLASSES, BoundMethod, Builtin, Class, Descriptor, Function, Invocable, set_field
from sabline.runtime.values import surface


def callee(function: Pair) -> Invoke:
    value, label = function
    flow.steered |= label
    if isinstance(value, Invocable):
        return value.invoke
    invoke = special(function, "__call__")
    if invoke is None:
        raise type_error(f"'{type_name(value)}' object is not callable", function)
    return partial(invoke, function)


def call(function: Pair, /, *args: Pair, **kwargs: Pair) -> Pair:
    return callee(function)(*args, **kwargs)


def special(receiver: Pair, name: str) -> Invoke | None:
    """The special method of the receiver's class, if it has one. It takes the receiver as its first argument."""
    cls = CLASSES[type(receiver[0])]
    member = cls.find(name)
    if member is None or member[0] is None:
        return None
    return unbound(member, receiver, cls)


def unbound(member: Pair, receiver: Pair, cls: Class) -> Invoke:
    """A member of the receiver's class, made to take the receiver as its first argument whether it wants it or not."""
    function, label = member
    if type(function) is Builtin and function.owner is not None and not label and function.owner in cls.mro:
        # No steering: a method of the library answers for its receiver's label itself.
        return function.invoke
    flow.steered |= surface(receiver) | label
    if type(function) is Function:
        return function.invoke
    return without_receiver(callee(bind(member, receiver, cls)))


def without_receiver(invoke: Invoke) -> Invoke:
    return lambda _, /, *args, **kwargs: invoke(*args, **kwargs)


def bind(member: Pair, receiver: Pair | None, cls: Class) -> Pair:
    """What reading a class's member gives, through an instance or (with no receiver) from the class."""
    value, label = member
    if isinstance(value, Descriptor):
        flow.steered |= label
        return value.read(receiver, cls)
    if type(value) is Builtin and value.owner is not None:
        if receiver is None:
            return _checking_receiver(value, value.owner), label
        if value.owner in cls.mro:
            return BoundMethod(value, receiver), label | surface(receiver)
        return BoundMethod(_checking_receiver(value, value.owner), receiver), label | surface(receiver)
    if receiver is None:
        return member
    if type(value) is Function:
        return BoundMethod(value, receiver), label | surface(receiver)
    return value, label | surface(receiver)


def _checking_receiver(method: Builtin, owner: Class) -> Function:
    def invoke(*args: Pair, **kwargs: Pair) -> Pair:
        if not args:
            raise type_error(f"unbound method {owner.name}.{method.name}() needs an argument")
        if owner not in CLASSES[type(args[0][0])].mro:
            found = type_name(args[0][0])
            message = f"descriptor '{method.name}' for '{owner.name}' objects doesn't apply to a '{found}' object"
            raise type_error(message, args[0])
        return method.invoke(*args, **kwargs)

    checked: dict[str, Function] = owner.traits.setdefault("unbound methods", {})
    if method.name not in checked:
        checked[method.name] = Function(invoke, f"{owner.name}.{method.name}")
        checked[method.name].serial = method.serial  # When it was first asked for has not steered, and must not show.
    return checked[method.name]


def make_function(native: Any, name: str, doc: str | None, wrap: Callable[[Any], Any] | None = None) -> Function:
    """From the compiled code of a `def` or `lambda`. `wrap` makes a value of a native generator or coroutine."""
    native.__qualname__ = name
    if wrap is None:
        function = Function(native, name)
    else:
        function = Function(lambda *args, **kwargs: (wrap(native(*args, **kwargs)), 0), name, wrap)
    if doc is not None:
        set_field(function, "__doc__", (doc, 0))
    return function


def note_annotation(function: Function, text: str) -> None:
    function.annotation = text


def type_name(value: Any) -> str:
    return type(value).__name__


def type_error(message: str, *causes: Pair) -> TypeError:
    """For a value of the wrong type: only what shows of it from outside has decided."""
    label = 0
    for cause in causes:
        label |= surface(cause)
    return blame(TypeError(message), label)


def integer(pair: Pair) -> int:
    """An argument that must be an index or a count, as an exact `int`. The caller answers for its label."""
    if not isinstance(pair[0], int):
        raise type_error(f"'{type_name(pair[0])}' object cannot be interpreted as an integer", pair)
    return int.__index__(pair[0])
