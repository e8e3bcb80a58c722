"""Prints the whole library table as Markdown, for SPEC.md: `python -m sabline.runtime.library.listing`."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator

from sabline.runtime.attributes import is_dunder
from sabline.runtime.exceptions import BASE_EXCEPTION
from sabline.runtime.library import builtin_names, builtins, load_module, module_names
from sabline.runtime.objects import CLASSES, Class, Module


def modules() -> list[Module]:
    return [load_module(name) for name in module_names()]


def classes() -> list[Class]:
    """Those that a program can name, and those that it only meets, such as the class of a hash."""
    named = [value for module in modules() for value, _ in module.members.values() if isinstance(value, Class)]
    return [cls for cls in dict.fromkeys([*CLASSES.values(), *named]) if not cls.from_program or cls in named]


def full_name(cls: Class) -> str:
    return cls.name if cls.module == "builtins" else f"{cls.module}.{cls.name}"


def _names(names: Iterable[str]) -> str:
    """Special methods are left out: the operators and built-ins that they serve are listed instead."""
    return " ".join(f"`{name}`" for name in sorted(names, key=lambda name: (name.lower(), name)) if not is_dunder(name))


def _table(heading: str, rows: Iterable[tuple[str, str]]) -> Iterator[str]:
    yield from (f"| {heading} | Has |", "|---|---|")
    yield from (f"| `{name}` | {members} |" for name, members in sorted(set(rows)) if members)


def _lines() -> Iterator[str]:
    exceptions = {name for name, (cls, _) in builtins().items() if isinstance(cls, Class) and BASE_EXCEPTION in cls.mro}
    yield from ("### Built-in names", "", _names(builtin_names() - exceptions), "")
    yield from ("### Built-in exceptions", "", _names(exceptions), "")
    yield from ("### Modules", "")
    yield from _table("Module", [(name, _names(load_module(name).members)) for name in module_names()])
    yield from ("", "### Methods and attributes", "", "A class also has those of its bases.", "")
    yield from _table("Class", [(full_name(cls), _names(cls.members)) for cls in classes()])


def listing() -> str:
    return "".join(f"{line}\n" for line in _lines())


if __name__ == "__main__":
    sys.stdout.write(listing())
