"""Files that only this user can have written. Any doubt or failure is a miss: the cache only ever saves time."""

from __future__ import annotations

import os
import pwd
import stat
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import source_hash

_DIGEST_BYTES = 8


def read(name: str) -> bytes | None:
    for folder in _private_folders(create=False):
        with suppress(OSError):
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
            try:
                status = os.fstat(descriptor)
                if stat.S_ISREG(status.st_mode) and _is_private(status):
                    digest, content = os.read(descriptor, _DIGEST_BYTES), os.read(descriptor, status.st_size)
                    if digest == _digest(name, content):
                        return content
            finally:
                os.close(descriptor)
    return None


def write(name: str, content: bytes) -> None:
    draft = f"{name}.{os.urandom(8).hex()}"
    for folder in _private_folders(create=True):
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb") as file:
                file.write(_digest(name, content) + content)
            os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
            return
        except OSError:
            with suppress(OSError):
                os.unlink(draft, dir_fd=folder)


def folders() -> list[str]:
    """Where to look, best first. No variable is read, so a worker with an empty environment finds the same files."""
    user = os.geteuid()
    try:
        home = pwd.getpwuid(user).pw_dir
    except KeyError:
        home = ""
    in_home = [os.path.join(home, ".cache", "sabline")] if os.path.isabs(home) and os.path.isdir(home) else []
    return [*in_home, f"/tmp/sabline-cache-{user}"]


def _private_folders(*, create: bool) -> Iterator[int]:
    """Open descriptors, so that the folder that was checked is the folder that is used."""
    for path in folders():
        try:
            if create:
                os.makedirs(path, 0o700, exist_ok=True)
            folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        except OSError:
            continue
        try:
            if _is_private(os.fstat(folder)):
                yield folder
        finally:
            os.close(folder)


def _is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _digest(name: str, content: bytes) -> bytes:
    """Finds damage; ownership keeps forgery out. `hashlib` would load OpenSSL into every worker."""
    return source_hash(name.encode() + content)
