"""Runs docs/packs.md and docs/eval.md from top to bottom: a titled block is a file, a console block a transcript."""

import re
import shlex

import pytest

from sabline.cli.app import run_command
from tests.harness.packs import ROOT

BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(("page", "commands"), [("packs.md", 5), ("eval.md", 4)])
def test_the_page_shows_what_happens(tmp_path, monkeypatch, capsys, page, commands):
    # In this process, so that Inspect is imported once for all tests.
    monkeypatch.setattr("sabline.cli.pack_options.claim_stdout", lambda: None)
    for module in ("test", "eval"):
        monkeypatch.setattr(f"sabline.cli.{module}.print_text", print)
    monkeypatch.setattr("sabline.harness.matrix.usable_cores", lambda: 1)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / ".data"))
    monkeypatch.chdir(tmp_path)
    blocks = BLOCK.findall((ROOT / "docs" / page).read_text(encoding="utf-8"))
    assert sum(language == "console" for language, _, _ in blocks) == commands
    for language, title, text in blocks:
        if title:
            (tmp_path / title).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title).write_text(text, encoding="utf-8")
        elif language == "console":
            command, _, shown = text.partition("\n")
            status = run_command(shlex.split(command.removeprefix("$ sabline ")))
            assert re.sub(r"\b[0-9a-f]{16}\b", "ID", "".join(capsys.readouterr())) == shown
            assert status == bool(re.search("(?m)^(LANDED|worse than)", shown))
