"""seccomp: the system calls that a worker may make. Every other one fails with EPERM."""

from __future__ import annotations

import ctypes
import errno
import os
import struct
from typing import NamedTuple

from sabline.worker.kernel import PR_SET_SECCOMP, prctl


class Only(NamedTuple):
    """The call is allowed if this argument, under this mask, has one of these values."""

    argument: int
    values: tuple[int, ...]
    mask: int = 0xFFFFFFFF


class Call(NamedTuple):
    x86_64: int | None
    aarch64: int | None
    only: Only | None = None


_CHANGES_A_FILE = 0o3 | 0o100 | 0o1000 | 0o2000  # O_ACCMODE, O_CREAT, O_TRUNC, O_APPEND

ALLOWED = {
    # The pipe.
    "read": Call(0, 63),
    "write": Call(1, 64),
    # Memory.
    "mmap": Call(9, 222),
    "munmap": Call(11, 215),
    "mremap": Call(25, 216),
    "mprotect": Call(10, 226),
    "brk": Call(12, 214),
    "madvise": Call(28, 233, Only(2, (4, 8))),  # MADV_DONTNEED, MADV_FREE
    "futex": Call(202, 98, Only(1, (128, 129, 137), 0xFF)),  # Wait and wake, within this process.
    # Imports. Landlock says which files.
    "openat": Call(257, 56, Only(2, (0,), _CHANGES_A_FILE)),
    "open": Call(2, None, Only(1, (0,), _CHANGES_A_FILE)),
    "close": Call(3, 57),
    "lseek": Call(8, 62),
    "pread64": Call(17, 67),
    "getdents64": Call(217, 61),
    "stat": Call(4, None),
    "fstat": Call(5, 80),
    "newfstatat": Call(262, 79),
    "statx": Call(332, 291),
    "fcntl": Call(72, 25, Only(1, (1, 2, 3))),  # F_GETFD, F_SETFD, F_GETFL. F_SETOWN would send signals.
    "getcwd": Call(79, 17),
    "uname": Call(63, 160),
    "getrandom": Call(318, 278),
    # Time.
    "clock_gettime": Call(228, 113),
    "gettimeofday": Call(96, 169),
    "time": Call(201, None),
    "clock_nanosleep": Call(230, 115),
    "nanosleep": Call(35, 101),
    "restart_syscall": Call(219, 128),
    # Itself.
    "getpid": Call(39, 172),
    "gettid": Call(186, 178),
    "getrusage": Call(98, 165),
    "prlimit64": Call(302, 261, Only(0, (0,))),
    "rt_sigprocmask": Call(14, 135),
    "rt_sigreturn": Call(15, 139),
    "exit": Call(60, 93),
    "exit_group": Call(231, 94),
}

ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

_LOAD, _AND, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_ALLOW, _REFUSE, _KILL = 0x7FFF0000, 0x00050000 | errno.EPERM, 0x80000000
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
_FILTER_MODE = 2


def assemble(machine: str) -> bytes:
    """The filter as classic BPF. Calls of another architecture have other numbers, so they kill the process."""
    program = [
        _step(_LOAD, _ARCHITECTURE_AT),
        _step(_JUMP_IF_EQUAL, ARCHITECTURES[machine], if_so=1),
        _step(_RETURN, _KILL),
        _step(_LOAD, _NUMBER_AT),
    ]
    for call in ALLOWED.values():
        if (number := getattr(call, machine)) is not None:
            verdict = _verdict(call.only)
            program += [_step(_JUMP_IF_EQUAL, number, if_not=len(verdict)), *verdict]
    return b"".join([*program, _step(_RETURN, _REFUSE)])


def _verdict(only: Only | None) -> list[bytes]:
    if only is None:
        return [_step(_RETURN, _ALLOW)]
    # Each argument that is tested is an int, of which the kernel also reads only the low half.
    return [
        _step(_LOAD, _ARGUMENTS_AT + 8 * only.argument),
        _step(_AND, only.mask),
        *(_step(_JUMP_IF_EQUAL, value, if_so=len(only.values) - n) for n, value in enumerate(only.values)),
        _step(_RETURN, _REFUSE),
        _step(_RETURN, _ALLOW),
    ]


def _step(operation: int, operand: int, if_so: int = 0, if_not: int = 0) -> bytes:
    return struct.pack("HBBI", operation, if_so, if_not, operand)


class Filter:
    """Built once in the template. Raises OSError on a processor whose calls are not listed."""

    def __init__(self) -> None:
        machine = os.uname().machine
        if machine not in ARCHITECTURES or struct.calcsize("P") != 8:
            raise OSError(errno.ENOSYS, f"no filter for {machine}")
        program = assemble(machine)
        self._program = ctypes.create_string_buffer(program, len(program))

    def enter(self) -> None:
        prctl(PR_SET_SECCOMP, _FILTER_MODE, struct.pack("HP", len(self._program) // 8, ctypes.addressof(self._program)))
