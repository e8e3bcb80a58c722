"""Subclasses of `dict`, `list`, `str` and `int`. An instance is one of those, with fields besides."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from sabline.runtime.flow import NONE, Pair
from sabline.runtime.formatting import check_widths
from sabline.runtime.library.builtin import dicts, lists
from sabline.runtime.library.builtin.numbers import INT
from sabline.runtime.library.builtin.text import TEXT
from sabline.runtime.mappings import Dict
from sabline.runtime.natives import Invoke
from sabline.runtime.objects import CLASSES, Class, Instance, class_of, new_instance
from sabline.runtime.sequences import List
from sabline.runtime.table import by_default_rule, method
from sabline.runtime.values import Value


def allow_subclasses(cls: Class, kind: Any, initialise: Invoke, **natives: Any) -> None:
    """`initialise` is `__init__`. `natives` are the native methods that make an instance of `kind` ready for it."""

    def inside(instance: Any) -> tuple[int, Collection[Any]]:
        label, held = kind.inside(instance) if issubclass(kind, Value) else (0, ())
        return label, [*held, instance.fields]

    cls.native = type(cls.name, (kind, Instance), {"inside": inside, **natives})
    CLASSES[cls.native] = cls
    method(cls, "__init__")(lambda *args, **kwargs: initialise(*args, **kwargs))
    method(cls, "__repr__", pure=True)(by_default_rule(kind.__repr__))


def allow_dict_subclasses(cls: Class, kind: type[Dict], initialise: Invoke) -> None:
    def start(mapping: Dict) -> None:
        mapping.labels, mapping.key_labels, mapping.shape = {}, {}, 0

    def blank(mapping: Dict) -> Dict:
        return kind.blank(mapping, new_instance(class_of(mapping)))

    allow_subclasses(cls, kind, initialise, __init__=start, blank=blank)


def _start_list(items: List) -> None:
    items.labels, items.shape = [], 0


def _fill_list(target: Pair, items: Pair = ((), 0), /) -> Pair:
    lists.clear(target)
    return lists.extend(target, items)


allow_dict_subclasses(dicts.DICT, Dict, dicts.update)
allow_subclasses(lists.LIST, List, _fill_list, __init__=_start_list)
for _cls, _kind in ((TEXT, str), (INT, int)):
    allow_subclasses(_cls, _kind, lambda *args, **kwargs: NONE)
    method(_cls, "__format__", pure=True)(by_default_rule(_kind.__format__, lambda _, spec: check_widths(spec)))
method(TEXT, "__str__", pure=True)(by_default_rule(str.__str__))
