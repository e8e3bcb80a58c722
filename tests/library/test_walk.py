"""Every entry of the library table keeps its inputs' labels and lets nothing native out. walker.py says how."""

import json
import os
import subprocess
import sys
from pathlib import Path

# As in CPython. `Shaped` is a protocol, which has no instances.
ALWAYS_RAISE = {
    "exit", "quit", "typing.assert_never", "collections.Counter.fromkeys", "json.encoder.JSONEncoder.default",
    "__main__.Shaped",
}  # fmt: skip


def walk(*arguments):
    environment = os.environ | {"PYTHONHASHSEED": "0", "TZ": "UTC"}
    command = [sys.executable, "-m", "tests.library.walker", *arguments]
    ended = subprocess.run(command, cwd=Path(__file__).parents[2], env=environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


def test_every_entry_keeps_labels_and_leaks_nothing():
    report = walk()
    assert report["faults"] == {}
    assert set(report["uncovered"]) == ALWAYS_RAISE, "give each new entry a receiver or a sample in specimens.sab"
    assert report["unused"] == [], "these samples name no entry"
    assert report["compared"] > report["entries"] > 1000


def test_the_walk_finds_each_kind_of_fault():
    report = walk("--planted")
    found = {name: fault.partition("): ")[2] for name, fault in report["faults"].items()}
    expected = {
        "drops a label": "argument 0 goes unlabelled",
        "drops an inner label": "argument 0 goes unlabelled",
        "changes without steering": "argument 0 changes",
        "raises without steering": "argument 0 goes unlabelled",
        "gives a native": "a native builtins.list got out",
        "shows an address": "the runtime shows",
    }
    assert {name: fault[: len(expected.get(name, fault))] for name, fault in found.items()} == expected
    assert "never succeeds" in report["uncovered"]
    assert "honest" not in report["uncovered"]
