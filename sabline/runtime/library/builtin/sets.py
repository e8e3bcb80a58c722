"""`set` and `frozenset`. All members share one label, so the default rule serves for everything but a change."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sabline.runtime.flow import NONE, Pair, blame, natively, steer
from sabline.runtime.iteration import contents, drained
from sabline.runtime.objects import Class
from sabline.runtime.operators import NOT_IMPLEMENTED, length
from sabline.runtime.sets import AnySet, FrozenSet, Set, check_steady, new_set
from sabline.runtime.table import constructor, method, methods
from sabline.runtime.values import SIMPLE, deep, deep_all, surface, touch, union

_COMBINING = ["difference", "intersection", "isdisjoint", "issubset", "issuperset", "symmetric_difference", "union"]


def _set_class(kind: type[Set | FrozenSet], original: type) -> Class:
    cls = methods(kind, original=original, pure=["copy"], draining=_COMBINING)
    cls.traits["matches itself"] = True
    method(cls, "__len__", pure=True)(lambda members: length(members))

    @constructor(cls)
    def _new(items: Pair = ((), 0), /) -> Pair:
        values, labels, shape = contents(items)
        return new_set(values, deep((tuple(values), union(labels) | shape)), kind), 0

    @method(cls, pure=True)
    def __contains__(members: Pair, item: Pair, /) -> Pair:
        label = members[1] | members[0].shape | deep(item)
        if type(item[0]) in SIMPLE:
            return item[0] in members[0], label
        found, absorbed = natively(label, members[0].__contains__, item[0])
        return found, label | absorbed

    return cls


SET = _set_class(Set, set)
FROZEN_SET = _set_class(FrozenSet, frozenset)


def _change(native: Callable[..., Any], target: Pair, *args: Pair) -> None:
    """As for the key of a dict, what is put in or taken out chooses a slot, and so steers."""
    members: Set = target[0]
    members.shape |= deep_all(args)
    touch(members, target[1])
    absorbed = natively(surface(target), native, members, *[value for value, _ in args])[1]
    members.shape |= absorbed
    steer(absorbed)


@method(SET)
def add(target: Pair, item: Pair, /) -> Pair:
    check_steady(item[0], deep(item))
    _change(set.add, target, item)
    return NONE


def _add_changing_method(name: str, symbol: str | None = None) -> None:
    def change(target: Pair, /, *others: Pair) -> Pair:
        if name not in ("discard", "remove"):
            others = tuple(map(drained, others))
            for other in others:
                if isinstance(other[0], list | tuple):
                    check_steady(tuple(other[0]), deep(other))
        _change(getattr(set, name), target, *others)
        return NONE

    def in_place(target: Pair, other: Pair, /) -> Pair:
        if not isinstance(other[0], AnySet):
            return NOT_IMPLEMENTED
        change(target, other)
        return target

    method(SET, name)(change)
    if symbol:
        method(SET, symbol)(in_place)


_add_changing_method("discard")
_add_changing_method("remove")
_add_changing_method("clear")
_add_changing_method("update", "__ior__")
_add_changing_method("difference_update", "__isub__")
_add_changing_method("intersection_update", "__iand__")
_add_changing_method("symmetric_difference_update", "__ixor__")


@method(SET)
def pop(target: Pair, /) -> Pair:
    if not target[0]:
        raise blame(KeyError("pop from an empty set"), surface(target))
    first = next(iter(target[0])), surface(target)
    _change(set.discard, target, first)
    return first
