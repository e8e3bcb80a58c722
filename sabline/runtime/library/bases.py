"""For modules that are written here in full, and for the classes that they offer as bases."""

from __future__ import annotations

from collections.abc import Iterable
from types import SimpleNamespace

from sabline.runtime.calls import type_error, type_name
from sabline.runtime.flow import NONE, TRUE, Pair, steer
from sabline.runtime.formatting import to_repr
from sabline.runtime.iteration import iterate
from sabline.runtime.objects import CLASSES, OBJECT, Class, Function, Instance, Module, set_field
from sabline.runtime.values import surface


def own_module(name: str, lacking: str = "") -> Module:
    """`lacking` names what only CPython's has, so that a program which reaches for it is told so."""
    return Module(name, SimpleNamespace(**dict.fromkeys(lacking.split())))


def offer_classes(module: Module, classes: Iterable[Class]) -> None:
    module.members |= {cls.name: (cls, 0) for cls in classes}


def base_class(name: str, module: str, *bases: Class, native: type[Instance] = Instance) -> Class:
    """A class of the library that programs may inherit from."""
    kind = type(name, tuple(base.native for base in bases if base.native) or (native,), {})
    cls = Class(name, [CLASSES[ancestor] for ancestor in kind.__mro__[1:] if ancestor in CLASSES], module)
    assert cls.mro[-1] is OBJECT
    cls.native, CLASSES[kind] = kind, cls
    cls.members["__slots__"] = (), 0
    return cls


def require_methods(cls: Class, names: Iterable[str]) -> None:
    """A subclass cannot be called until it has defined these."""
    cls.traits["checks abstract"] = True
    for name in names:
        placeholder = Function(lambda *args, **kwargs: NONE, f"{cls.name}.{name}")
        set_field(placeholder, "__isabstractmethod__", TRUE)
        cls.members[name] = placeholder, 0


def chosen_name(name: Pair) -> str:
    """The name of a class or a field that the program has computed. It will choose slots, so it steers."""
    steer(surface(name))
    if not isinstance(name[0], str):
        raise type_error(f"a name must be a string, not '{type_name(name[0])}'")
    return str.__str__(name[0])


def quoted(value: Pair) -> str:
    """For a name or a message that has no label of its own. The program's `__repr__` may say anything, so it steers."""
    text, label = to_repr(value)
    steer(label)
    return str(text)


def split_names(names: Pair) -> list[Pair]:
    """From `"x y"`, `"x, y"` or any iterable."""
    if isinstance(names[0], str):
        return [(name, 0) for name in chosen_name(names).replace(",", " ").split()]
    return list(iterate(names))
