"""A module costs nothing until a program imports it."""

import json
import subprocess
import sys

import pytest

from sabline.runtime.library import module_names
from sabline.runtime.library.listing import listing

# The interpreter as a worker has it, but in a process that can say what it has loaded.
PROBE = """
import json, sys
from sabline.language.interpreter import Interpreter, warm_up
from sabline.runtime.port import Finished, Job

warm_up()
ending = Interpreter(None).run(Job(sys.argv[1], {}, "", {}, 10**6, 1 << 28))
assert isinstance(ending, Finished), ending
print(json.dumps(list(sys.modules)))
"""
PREFIX = "sabline.runtime.library.modules."
HEAVY = {"asyncio", "calendar", "csv", "decimal", "fractions", "pprint", "statistics", "zoneinfo"}


def loaded_by(source):
    """The library's modules, and CPython's."""
    names = json.loads(subprocess.check_output([sys.executable, "-c", PROBE, source]))
    return {name.removeprefix(PREFIX).partition(".")[0] for name in names if name.startswith(PREFIX)}, set(names)


def test_a_program_that_imports_nothing_loads_no_module():
    ours, native = loaded_by("class A:\n    x = sorted({1: 2}.items())\nf'{A.x}'")
    assert ours == set()
    assert not native & HEAVY


@pytest.mark.parametrize("name", ["csv", "datetime", "json", "math", "re"])
def test_a_common_module_brings_no_other(name):
    ours, native = loaded_by(f"import {name}")
    assert ours == {name}
    assert not native & (HEAVY - {name})


def test_the_listing_is_made_from_the_table():
    rows = dict(line.strip("| ").split(" | ") for line in listing().splitlines() if line.startswith("| `"))
    assert {f"`{name}`" for name in module_names()} <= rows.keys()
    assert rows["`html`"] == "`escape` `unescape`"
    assert "`casefold`" in rows["`str`"].split()
    assert "`hexdigest`" in rows["`_hashlib.HASH`"].split()
