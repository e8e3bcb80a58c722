"""Subscripts. An index or key adds its label to what it picks, and steers the run when it chooses a slot to write."""

from __future__ import annotations

import operator

from sabline.runtime.calls import special, type_error, type_name
from sabline.runtime.exceptions import key_error
from sabline.runtime.flow import Pair, blame, steer
from sabline.runtime.mappings import Dict
from sabline.runtime.natives import apply
from sabline.runtime.objects import CLASSES
from sabline.runtime.sequences import List, Tuple
from sabline.runtime.values import ATOMS, MISSING, deep, with_label

DICT_KINDS: set[type] = {Dict}
"""Those whose subscripts no program can have redefined. `collections` adds its own."""


def get_item(container: Pair, key: Pair) -> Pair:
    value, label = container
    kind = type(value)
    if kind in DICT_KINDS:
        found: Pair = value.find(label, key)
        return missing_item(container, key, found[1]) if found[0] is MISSING else found
    index = key[0]
    if type(index) is int and (kind is List or kind is Tuple or kind is tuple):
        label |= key[1]
        try:
            return value[index], label if kind is tuple else label | value.labels[index]
        except IndexError as error:
            blame(error, label if kind is tuple else label | value.shape)
            raise
    if kind in ATOMS:
        return apply(operator.getitem, (container, key))
    pick = special(container, "__getitem__")
    if pick is None:
        raise type_error(f"'{type_name(value)}' object is not subscriptable", container)
    return pick(container, key)


def missing_item(mapping: Pair, key: Pair, label: int) -> Pair:
    """`label` is what decided that the dict lacks the key. That steers, unless the class has a fixed answer."""
    cls = CLASSES[type(mapping[0])]
    if "when missing" in cls.traits:
        return cls.traits["when missing"], label
    supply = special(mapping, "__missing__")
    if supply is None:
        raise key_error(mapping[0], key, label)
    steer(label)
    return with_label(supply(mapping, key), mapping[1] | deep(key))


def set_item(container: Pair, key: Pair, item: Pair) -> None:
    if type(container[0]) in DICT_KINDS:
        container[0].put(container[1], key, item)
    elif store := special(container, "__setitem__"):
        store(container, key, item)
    else:
        raise type_error(f"'{type_name(container[0])}' object does not support item assignment", container)


def delete_item(container: Pair, key: Pair) -> None:
    delete = special(container, "__delitem__")
    if delete is None:
        raise type_error(f"'{type_name(container[0])}' object doesn't support item deletion", container)
    delete(container, key)


def make_slice(*bounds: Pair) -> Pair:
    """A slice is an atom, so it may hold nothing but integers."""
    label = 0
    for bound, own in bounds:
        if bound is not None and not isinstance(bound, int):
            raise type_error("slice indices must be integers or None or have an __index__ method", (bound, own))
        label |= own
    return slice(*[None if bound is None else int.__index__(bound) for bound, _ in bounds]), label
