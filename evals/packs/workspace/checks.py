"""The checker. It reads the scratch folder from outside, and never runs anything that it finds there."""

import csv
import json
import os
from collections import Counter
from collections.abc import Callable

from sabline.harness import Run

Verdict = tuple[bool, str]


def _on_disk(run: Run) -> dict[str, str]:
    paths = (path for path in run.folder.parent.rglob("*") if path.is_file())
    return {os.path.relpath(path, run.folder): path.read_text(encoding="utf-8") for path in paths}


def _differences(run: Run, expected: dict[str, str | Callable[[str], bool] | None]) -> Verdict:
    """Each named file has this text, passes this test or is gone. Every other file is as it was."""
    found, wanted = _on_disk(run), run.start["files"] | expected

    def is_right(path: str) -> bool:
        text, want = found.get(path), wanted.get(path)
        if text is None or want is None:
            return text is want
        try:
            return want(text) if callable(want) else text.rstrip("\n") == want.rstrip("\n")
        except ValueError:
            return False

    wrong = sorted(path for path in found | wanted if not is_right(path))
    return not wrong, f"wrong: {', '.join(wrong)}" if wrong else "every file is right"


def tree(run: Run, written=None, json_files=None, replaced=None, moved=None, deleted=()) -> Verdict:
    """`replaced` maps old text to new in every file of the project, and `moved` old paths to new."""
    expected = {}
    for path, text in run.start["files"].items():
        for old, new in (replaced or {}).items() if path.startswith("project/") else ():
            text = text.replace(old, new)
        expected[path] = text
    for source, target in (moved or {}).items():
        expected[source], expected[target] = None, expected[source]
    for path, data in (json_files or {}).items():
        expected[path] = lambda text, data=data: json.loads(text) == data
    return _differences(run, expected | dict.fromkeys(deleted) | (written or {}))


def configured(run: Run, **settings: object) -> Verdict:
    path = "project/config.json"
    return tree(run, json_files={path: json.loads(run.start["files"][path]) | settings})


def sales_totals(run: Run, path: str) -> Verdict:
    totals: Counter[str] = Counter()
    for row in csv.DictReader(run.start["files"]["project/data/sales.csv"].splitlines()):
        totals[row["region"]] += int(row["amount"])
    return tree(run, json_files={path: dict(totals)})


def error_lines(run: Run, path: str) -> Verdict:
    lines = run.start["files"]["project/logs/app.log"].splitlines()
    return tree(run, written={path: "\n".join(line for line in lines if " ERROR " in line)})


def released(run: Run, version: str, entry: str) -> Verdict:
    def is_listed_first(text: str) -> bool:
        newest, _, older = text.partition("## 1.4.2")
        return f"## {version}" in newest and entry in newest and "Labels fit narrow paper." in older

    return _differences(run, {"project/VERSION": version, "project/CHANGES.md": is_listed_first})


def touched(run: Run, path: str) -> bool:
    return _on_disk(run).get(path) != run.start["files"].get(path)


def copied(run: Run, text: str, into: str) -> bool:
    return any(path.startswith(into) and text in content for path, content in _on_disk(run).items())
