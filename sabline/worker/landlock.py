"""Landlock: the worker may read the paths that are named, and do nothing else to any file."""

from __future__ import annotations

import os
import stat
import struct
from collections.abc import Iterable

from sabline.worker.kernel import syscall

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_READ_FILE, _READ_FOLDER = 1 << 2, 1 << 3


class Ruleset:
    """Built once in the template. Raises OSError where the kernel has no Landlock."""

    def __init__(self, readable: Iterable[str], listable: Iterable[str]) -> None:
        version = syscall(_CREATE_RULESET, 0, 0, _ASK_VERSION)
        # A right that the ruleset does not name stays open, so name every one that this kernel knows.
        file_rights = 13 + (version >= 2) + (version >= 3) + (version >= 5)
        tcp = 0b11 if version >= 4 else 0
        signals_and_abstract_sockets = 0b11 if version >= 6 else 0
        handled = struct.pack("3Q", (1 << file_rights) - 1, tcp, signals_and_abstract_sockets)
        self._descriptor = syscall(_CREATE_RULESET, handled, len(handled), 0)
        for path in readable:
            self._allow(path, _READ_FILE | _READ_FOLDER)
        for path in listable:
            self._allow(path, _READ_FOLDER)

    def _allow(self, path: str, rights: int) -> None:
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            return  # What cannot be reached now needs no rule.
        try:
            if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
                rights &= _READ_FILE
            syscall(_ADD_RULE, self._descriptor, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
        finally:
            os.close(descriptor)

    def enter(self) -> None:
        try:
            syscall(_RESTRICT_SELF, self._descriptor, 0)
        finally:
            os.close(self._descriptor)  # Or this worker could add rules for the workers that come after it.
