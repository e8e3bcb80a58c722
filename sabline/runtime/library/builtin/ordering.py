"""Sorting and choosing. The keys steer the run, and each item keeps its own label."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sabline.runtime.calls import callee, integer, type_error
from sabline.runtime.flow import NONE, Pair, blame, natively, steer
from sabline.runtime.iteration import contents
from sabline.runtime.limits import pay
from sabline.runtime.sequences import split
from sabline.runtime.values import ABSENT, ATOMS, deep, union


def keys_of(values: Sequence[Any], labels: list[int], key: Pair) -> tuple[Sequence[Any], int]:
    """What the items are compared by, and the whole label of that, which steers."""
    if key[0] is not None:
        values, labels = split(map(callee(key), zip(values, labels, strict=True)))
    label = deep((tuple(values), union(labels) | key[1]))
    steer(label)
    return values, label


def in_order(items: Pair, key: Pair, reverse: Pair) -> tuple[list[Any], list[int], int]:
    values, labels, shape = contents(items)
    values = list(values)
    steer(shape | reverse[1])
    keys, label = keys_of(values, labels, key)
    pay(len(values))
    order, absorbed = natively(label, sorted, range(len(values)), key=keys.__getitem__, reverse=integer(reverse))
    steer(absorbed)
    return [values[place] for place in order], [labels[place] for place in order], shape


def extreme(native: Callable[..., Any]) -> Callable[..., Pair]:
    """`min` or `max`."""

    def choose(*args: Pair, key: Pair = NONE, default: Pair = ABSENT) -> Pair:
        name = native.__name__
        if not args:
            raise type_error(f"{name} expected at least 1 argument, got 0")
        if args[1:] and default is not ABSENT:
            raise type_error(f"Cannot specify a default for {name}() with multiple positional arguments")
        values, labels, shape = (*split(args), 0) if args[1:] else contents(args[0])
        if not values:
            if default is ABSENT:
                raise blame(ValueError(f"{name}() arg is an empty sequence"), shape)
            return default[0], default[1] | shape
        if key[0] is None and ATOMS.issuperset(map(type, values)):
            # As arithmetic: nothing but the result depends on which one wins.
            label = union(labels) | shape | key[1]
            return natively(label, native, values)[0], label
        values = list(values)
        steer(shape)
        keys, label = keys_of(values, labels, key)
        place, absorbed = natively(label, native, range(len(values)), key=keys.__getitem__)
        steer(absorbed)
        return values[place], labels[place]

    return choose
