"""A confined worker cannot cache the modules that it compiles, and some installers compile nothing."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from importlib.util import cache_from_source

_FROM_ITS_HASH = 1


def cache_modules(package: str) -> None:
    """Import those of the package's modules that have no bytecode yet, so that Python caches them and their imports."""
    folder = import_module(package).__path__[0]
    if sys.dont_write_bytecode or not os.access(folder, os.W_OK):
        return
    for name, source in _modules(package, folder):
        if not _is_cached(source):
            with suppress(Exception):  # The program that imports it will be told.
                import_module(name)


def _modules(package: str, folder: str) -> Iterator[tuple[str, str]]:
    for name in os.listdir(folder):
        if name.endswith(".py"):
            yield package if name == "__init__.py" else f"{package}.{name[:-3]}", os.path.join(folder, name)
        elif name.isidentifier() and not name.startswith("_") and os.path.isdir(os.path.join(folder, name)):
            yield from _modules(f"{package}.{name}", os.path.join(folder, name))


def _is_cached(source: str) -> bool:
    """The header is laid out in PEP 552."""
    try:
        with open(cache_from_source(source), "rb", buffering=0) as cached:
            header = cached.read(12)
        changed = int(os.stat(source).st_mtime) & 0xFFFFFFFF
    except OSError:
        return False
    return len(header) == 12 and (bool(header[4] & _FROM_ITS_HASH) or header[8:] == changed.to_bytes(4, "little"))
