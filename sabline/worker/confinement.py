"""The second wall: what a worker gives up before it reads a program (SPEC.md, "Confinement")."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

from sabline.worker.limits import set_standing_limits
from sabline.worker.wire import LEVELS

# These link to libraries outside Python's folders. Loading them now means that the worker need not read there.
_LINKED_EXTENSIONS = ("_hashlib", "_blake2", "_decimal", "binascii", "zlib")
_NOT_THE_LIBRARY = frozenset({"site-packages", "dist-packages", "sitecustomize.py"})


class Confinement:
    """Prepared once in the template, and entered by each worker."""

    def __init__(self) -> None:
        self._walls: list[Callable[[], None]] = []
        packages = [folder for name in ("sabline", "tzdata") for folder in import_module(name).__path__]
        if sys.platform != "linux":
            return
        for extension in _LINKED_EXTENSIONS:
            with suppress(ImportError):
                import_module(extension)
        try:
            from sabline.worker.landlock import Ruleset
            from sabline.worker.seccomp import Filter
        except ImportError:
            return  # This Python was built without ctypes.
        library = os.path.dirname(os.__file__)
        with suppress(OSError):
            self._walls.append(Ruleset([*packages, *_standard_library(library)], listable=[library]).enter)
        with suppress(OSError):
            self._walls.append(Filter().enter)

    def enter(self, template: int) -> str:
        """Confine this process for good, and say how far that went."""
        set_standing_limits()
        standing = 0
        if self._walls:
            with suppress(OSError):
                _give_up_privileges()
                for wall in self._walls:
                    if os.getppid() != template:  # It died before this process could ask to die with it.
                        os._exit(1)
                    with suppress(OSError):
                        wall()
                        standing += 1
        return LEVELS[standing]


def _give_up_privileges() -> None:
    from sabline.worker import kernel

    kernel.drop_capabilities()
    kernel.prctl(kernel.PR_SET_NO_NEW_PRIVS, 1)
    kernel.prctl(kernel.PR_SET_DUMPABLE, 0)
    kernel.prctl(kernel.PR_SET_PDEATHSIG, _signal.SIGKILL)


def _standard_library(folder: str) -> list[str]:
    """A rule covers all that is below it, and site-packages is below the library. So name its entries one by one."""
    entries = [os.path.join(folder, name) for name in os.listdir(folder) if name not in _NOT_THE_LIBRARY]
    return entries + [path for path in sys.path if path != folder]
