"""The yardstick for a large reply: Python, given each reply as JSON text, which it parses with `json.loads`."""

import json

from benchmarks.engines import cpython


def run(name, source, tools):
    return cpython.run(name, source, {tool: _through_json(function) for tool, function in tools.items()})


def _through_json(function):
    return lambda **arguments: json.loads(json.dumps(function(**arguments), separators=(",", ":")))
