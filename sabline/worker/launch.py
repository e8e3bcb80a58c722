"""The host's side of the template: start it, take workers from it, and end it.

This module imports next to nothing, so that the template can warm up while the host is still importing.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import _thread
import atexit
import os
import sys

PACKAGES = ("sabline", "lark", "tzdata")
"""All that the template can import besides the standard library."""

BOOT = os.path.join(os.path.dirname(os.path.abspath(__file__)), "boot.py")
START_SECONDS = 60.0

_ENVIRONMENT = {"PYTHONHASHSEED": "0", "TZ": "UTC", "PYTHONTZPATH": ""}
# Some interpreters cannot start without these.
_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")
_DESCRIPTORS = 4


class LaunchError(Exception):
    """No worker can be had. The text says why."""


class _Template:
    """One template process. It answers each byte with a worker, and is always one worker ahead."""

    def __init__(self) -> None:
        if not hasattr(os, "fork") or not hasattr(os, "posix_spawn"):
            raise LaunchError("workers need a POSIX system, such as Linux, macOS or WSL")
        if not sys.executable:
            raise LaunchError("this Python does not know the path of its own interpreter")
        flags = ["-S", "-P", "-X", "utf8", *(["-B"] if sys.dont_write_bytecode else [])]
        command = [sys.executable, *flags, BOOT, str(os.getpid()), *map(_location, PACKAGES)]
        environment = _ENVIRONMENT | {name: os.environ[name] for name in _INHERITED if name in os.environ}
        self.is_warm = False
        self.control, theirs = _socket.socketpair()
        try:
            self.pid = os.posix_spawn(
                sys.executable,
                command,
                environment,
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, theirs.fileno(), 0),
                    (os.POSIX_SPAWN_DUP2, 0, 2),
                    (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
                ],
                setsigmask=[_signal.SIGINT],  # Until it has a session of its own, Ctrl-C would reach it.
                setsigdef=[_signal.SIGCHLD, _signal.SIGTERM, _signal.SIGXCPU],
            )
        except OSError:
            self.control.close()
            raise
        finally:
            theirs.close()
        self.control.settimeout(START_SECONDS)

    def take(self) -> list[int] | str:
        """A worker's descriptors, or why the template could not fork one. Raises if the template is gone."""
        complaint = b""
        try:
            self.control.send(b"+", getattr(_socket, "MSG_NOSIGNAL", 0))
        except ConnectionError:
            if self.is_warm:
                raise
        space, flags = _socket.CMSG_SPACE(4 * _DESCRIPTORS), getattr(_socket, "MSG_CMSG_CLOEXEC", 0)
        while True:
            try:
                byte, attached, _, _ = self.control.recvmsg(1, space, flags)
            except ConnectionError:
                byte = b""
            if not byte:
                raise LaunchError(_last_line(complaint) or "the template process ended")
            if byte == b"\0":
                break
            complaint += byte
        self.is_warm = True
        descriptors = [descriptor for _, _, data in attached for descriptor in memoryview(data).cast("i")]
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        if len(descriptors) == _DESCRIPTORS:
            return descriptors
        for descriptor in descriptors:
            os.close(descriptor)
        return _last_line(complaint) or "this process has too many open files"

    def stop(self, is_stuck: bool) -> None:
        """A warm template ends and reaps its workers when the socket closes. A cold one is not waited for."""
        try:
            if self.is_warm and not is_stuck:
                self.control.shutdown(_socket.SHUT_RDWR)
            elif os.waitpid(self.pid, os.WNOHANG)[0] == 0:  # Still our child, so the id is not another's.
                os.kill(self.pid, _signal.SIGKILL if is_stuck else _signal.SIGTERM)
            os.waitpid(self.pid, 0)
        except OSError:
            pass  # It is gone already, or the host reaps its children by itself.
        finally:
            self.control.close()


_lock = _thread.allocate_lock()
_template: _Template | None = None


def prestart() -> None:
    """Start the template and return at once. If that fails, `take_worker` will try again and say why."""
    global _template
    if _template is None:
        with _lock:
            try:
                _template = _template or _Template()
            except (OSError, LaunchError):
                return


def take_worker() -> list[int]:
    """The descriptors of a fresh worker: its leash, the pipe from it, and both ends of the pipe to it."""
    global _template
    with _lock:
        for _ in range(2):  # The template may have died, or its last fork failed, since it was last used.
            try:
                _template = _template or _Template()
                taken = _template.take()
            except (OSError, LaunchError) as error:
                stop(is_stuck=isinstance(error, TimeoutError))
                if isinstance(error, TimeoutError):
                    raise LaunchError(f"the template process was not ready in {START_SECONDS:g} seconds") from None
                taken = str(error)
            if isinstance(taken, list):
                return taken
        raise LaunchError(taken)


def stop(is_stuck: bool = False) -> None:
    """End the template and every worker."""
    global _template
    template, _template = _template, None
    if template:
        template.stop(is_stuck)


def _location(package: str) -> str:
    """`NAME=FOLDER`, found as this process would find the package, without importing it."""
    spec = getattr(sys.modules.get(package), "__spec__", None)
    for finder in sys.meta_path:
        spec = spec or finder.find_spec(package, None)
    if spec is None or spec.origin is None:
        raise LaunchError(f"the package `{package}` is not installed")
    return f"{package}={os.path.dirname(os.path.abspath(spec.origin))}"


def _last_line(text: bytes) -> str:
    return text.decode(errors="replace").strip().rpartition("\n")[2]


def _disown() -> None:
    """In a fork of the host: the template is the parent's, and a thread that held the lock no longer exists."""
    global _lock, _template
    if _template:
        _template.control.close()
    _lock, _template = _thread.allocate_lock(), None


atexit.register(stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)
