"""The yardstick for a large reply: Python, given each reply as JSON text, which it parses with `json.loads`."""

import json
from collections.abc import Callable

from benchmarks.engines import Tools, cpython


def run(name: str, source: str, tools: Tools) -> object:
    return cpython.run(name, source, {tool: _through_json(function) for tool, function in tools.items()})


def _through_json(function: Callable[..., object]) -> Callable[..., object]:
    return lambda **arguments: json.loads(json.dumps(function(**arguments), separators=(",", ":")))
