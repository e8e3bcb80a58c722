"""The template's first steps, run as a script: shed what came from the host, and find the packages that it named."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder


class NamedPackages:
    """Finds these packages and no others, wherever they are installed."""

    def __init__(self, folders: dict[str, str]) -> None:
        self.folders = folders

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        folder = self.folders.get(name)
        return None if folder is None else PathFinder.find_spec(name, [os.path.dirname(folder)])


def leave_the_host() -> None:
    os.setsid()
    _signal.signal(_signal.SIGINT, _signal.SIG_IGN)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, [])
    os.chdir("/")
    os.closerange(3, _highest_descriptor() + 1)


def _highest_descriptor() -> int:
    try:
        return max(map(int, os.listdir("/proc/self/fd")))
    except OSError:
        return min(os.sysconf("SC_OPEN_MAX"), 1 << 20)


def main() -> None:
    leave_the_host()
    host, *locations = sys.argv[1:]
    sys.meta_path.append(NamedPackages(dict(location.split("=", 1) for location in locations)))

    from sabline.worker.template import run_template

    run_template(int(host))


if __name__ == "__main__":
    main()
