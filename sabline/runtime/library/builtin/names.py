"""The names that every program starts with."""

from __future__ import annotations

from sabline.runtime.library.builtin import (  # noqa: F401
    classes,
    descriptors,
    errors,
    functions,
    iterators,
    objects,
    subclasses,
    views,
)
from sabline.runtime.library.builtin.bytearrays import BYTE_ARRAY
from sabline.runtime.library.builtin.dicts import DICT
from sabline.runtime.library.builtin.lists import LIST
from sabline.runtime.library.builtin.numbers import BOOL, COMPLEX, FLOAT, INT, RANGE, SLICE
from sabline.runtime.library.builtin.sets import FROZEN_SET, SET
from sabline.runtime.library.builtin.text import BYTES, TEXT
from sabline.runtime.library.builtin.tuples import TUPLE
from sabline.runtime.objects import OBJECT, Module

_CLASSES = [
    BOOL, BYTE_ARRAY, BYTES, COMPLEX, DICT, FLOAT, FROZEN_SET, INT, LIST, OBJECT, RANGE, SET, SLICE, TEXT, TUPLE,
    objects.SUPER, objects.TYPE, descriptors.CLASS_METHOD, descriptors.PROPERTY, descriptors.STATIC_METHOD,
]  # fmt: skip

BUILTINS = Module("builtins")
BUILTINS.members = {
    **functions.FUNCTIONS.members,
    **iterators.FUNCTIONS.members,
    **objects.FUNCTIONS.members,
    **{cls.name: (cls, 0) for cls in _CLASSES},
    **{name: (cls, 0) for name, cls in errors.EXCEPTIONS.items()},
    "Ellipsis": (..., 0),
    "NotImplemented": (NotImplemented, 0),
    "__name__": ("__main__", 0),
}
