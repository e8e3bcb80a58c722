"""The examples of docs/hosts.md and docs/python.md, run as they stand."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.cli.running import ENVIRONMENT, sabline

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def examples(page, folder, language):
    """The page's untitled blocks in `language`, once each block with a title has been saved under it."""
    blocks = BLOCK.findall((DOCS / page).read_text())
    for _, title, text in blocks:
        if title:
            (folder / title).write_text(text)
    found = [text for kind, title, text in blocks if kind == language and not title]
    assert found
    return found


def test_the_commands_print_what_the_page_shows(tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for example in examples("hosts.md", tmp_path, "console"):
        command, *shown = example.splitlines()
        printed = subprocess.check_output(
            command.removeprefix("$ "),
            shell=True,
            cwd=tmp_path,
            env=ENVIRONMENT | {"PATH": path},
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert [line.rstrip() for line in printed.splitlines()] == shown


def test_the_page_lists_every_flag(tmp_path):
    flags = set(re.findall(r"^  (--[a-z-]+)", sabline(tmp_path, "run", "--help").stdout, re.MULTILINE)) - {"--help"}
    assert flags == set(re.findall(r"^\| `(--[a-z-]+)(?: \S+)?` \|", (DOCS / "hosts.md").read_text(), re.MULTILINE))


def test_the_python_examples_run_in_order(tmp_path):
    (tmp_path / "examples.py").write_text("\n".join(examples("python.md", tmp_path, "python")))
    printed = subprocess.check_output([sys.executable, "-W", "error", "examples.py"], cwd=tmp_path, text=True)
    assert 'to = "ann@corp.example"\n    from inbox#1.sender' in printed
