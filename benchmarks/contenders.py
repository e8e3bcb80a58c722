"""Who is measured. Each peer has an environment of its own, and each contender a process of its own."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple, Self

ROOT = Path(__file__).parents[1]
_ENVIRONMENTS = ROOT / "benchmarks" / ".peers"


class BenchmarkError(Exception):
    """No figure can be given. The text says why."""


class Contender(NamedTuple):
    title: str
    engine: str
    requirement: str | None = None
    """What to install, for a peer."""


CPYTHON = Contender("CPython", "cpython")
JSON_LOADS = Contender("`json.loads`", "json_loads")
SABLINE = Contender("Sabline, `sabline.run`", "sabline_api")
DOOR = Contender("Sabline, `sabline run`", "sabline_door")
MONTY = Contender("Monty", "monty", "pydantic-monty==1.7.0")
SMOLAGENTS = Contender("smolagents", "smol", "smolagents==1.26.0")
LANG = Contender("sabline-lang", "sabline_lang", "sabline-lang==8.8.0")

PEERS = {"monty": MONTY, "smolagents": SMOLAGENTS, "sabline-lang": LANG}


class Runner:
    """The process that measures one contender. It is idle between requests."""

    def __init__(self, contender: Contender) -> None:
        self._title = contender.title
        # Every contender starts from compiled bytecode, as it does once installed.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        self._process = subprocess.Popen(
            [_python_for(contender), "-m", "benchmarks.runner", contender.engine],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=ROOT,
            env=environment,
        )

    def measure(self, *request: object) -> tuple[str, float]:
        """A digest of the program's result, and the figure."""
        assert self._process.stdin and self._process.stdout
        print(json.dumps(request), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer:
            raise BenchmarkError(f"{self._title} failed on {request}")
        digest, figure = json.loads(answer)
        return digest, figure

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.communicate()


def _python_for(contender: Contender) -> str:
    if contender.requirement is None:
        return sys.executable
    folder = _ENVIRONMENTS / f"{contender.requirement.replace('==', '-')}-python{sys.version.split()[0]}"
    python, installed = folder / "bin" / "python", folder / "installed"
    if not installed.exists():
        if not shutil.which("uv"):
            raise BenchmarkError("uv is needed to install the peers; `--peers` with no name leaves them out")
        print(f"installing {contender.requirement}", file=sys.stderr)
        make = ["venv", "--clear", "--python", sys.executable, str(folder)]
        fill = ["pip", "install", "--compile-bytecode", "--python", str(python), contender.requirement]
        if any(subprocess.run(["uv", "--quiet", *step], check=False).returncode for step in (make, fill)):
            raise BenchmarkError(f"{contender.requirement} could not be installed")
        installed.touch()
    return str(python)
