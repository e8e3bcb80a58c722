"""The examples of docs/receipts.md, run as they stand."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.cli.running import ENVIRONMENT

ROOT = Path(__file__).parents[2]


def pattern_for(shown):
    """`...` stands for any text, and a time for any time."""
    pattern = re.escape(shown).replace(re.escape("..."), ".*")
    return re.sub(r"\d\\\.\d{3}(?=\\ \\ )", lambda _: r"\d\.\d{3}", pattern)


def test_the_commands_print_what_the_page_shows(tmp_path):
    blocks = re.findall(r"^```console\n(.*?)^```$", (ROOT / "docs/receipts.md").read_text(), re.MULTILINE | re.DOTALL)
    examples = [example.partition("\n")[::2] for example in re.split(r"^\$ ", "".join(blocks), flags=re.MULTILINE)[1:]]
    shutil.copytree(ROOT / "examples/mail", tmp_path, dirs_exist_ok=True)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = "".join(f"{command}\necho @@@\n" for command, _ in examples)
    printed = subprocess.check_output(script, shell=True, cwd=tmp_path, env=ENVIRONMENT | {"PATH": path}, text=True)
    assert len(examples) > 10
    for (command, shown), text in zip(examples, printed.split("@@@\n")[:-1], strict=True):
        assert re.fullmatch(pattern_for(shown), text, re.DOTALL), f"$ {command}\n{text}"
