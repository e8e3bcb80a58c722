import os
import subprocess
import sys
from pathlib import Path

import pytest

from sabline.language.parser import cache, load_tables, tables

ROOT = Path(__file__).parents[2]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "folders", lambda: [str(tmp_path / "cache")])
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def built():
    return tables.build((ROOT / "grammar" / "sabline.lark").read_text(encoding="utf-8"))


@pytest.fixture
def builds(built, monkeypatch):
    grammars = []
    monkeypatch.setattr(tables, "build", lambda grammar: grammars.append(grammar) or built)
    return grammars


def test_tables_are_built_once_and_kept_privately(folder, builds, built):
    assert tables.load() == tables.load() == built
    assert len(builds) == 1
    assert [path.stat().st_mode & 0o777 for path in (folder, *folder.iterdir())] == [0o700, 0o600]


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"binary", b"unary_")),
        lambda path: path.chmod(0o666),
        lambda path: path.symlink_to(path.rename(path.with_name("elsewhere"))),
        lambda path: (path.unlink(), os.mkfifo(path)),
    ],
    ids=["empty", "cut", "changed", "writable", "link", "pipe"],
)
def test_a_doubtful_file_is_replaced(folder, builds, built, damage):
    tables.load()
    damage(next(folder.iterdir()))
    assert tables.load() == tables.load() == built
    assert len(builds) == 2


def test_a_folder_that_others_can_write_is_not_used(folder):
    cache.write("kept", b"data")
    folder.chmod(0o770)
    cache.write("new", b"data")
    assert cache.read("kept") is None
    assert os.listdir(folder) == ["kept"]


def test_a_folder_of_another_user_is_not_used(folder, monkeypatch):
    cache.write("kept", b"data")
    monkeypatch.setattr(os, "geteuid", lambda: folder.stat().st_uid + 1)
    assert cache.read("kept") is None


def test_the_next_folder_is_tried_and_none_is_needed(tmp_path, monkeypatch, builds, built):
    (tmp_path / "file").touch()
    monkeypatch.setattr(cache, "folders", lambda: [str(tmp_path / "file" / "cache")])
    assert tables.load() == built
    monkeypatch.setattr(cache, "folders", lambda: [str(tmp_path / "file" / "cache"), str(tmp_path / "other")])
    cache.write("name", b"data")
    assert cache.read("name") == b"data"


def test_a_changed_grammar_or_python_gets_its_own_tables(folder, builds, tmp_path, monkeypatch):
    tables.load()
    monkeypatch.setattr(sys, "version", "another")
    tables.load()
    (tmp_path / "other.lark").write_text("module: NAME")
    monkeypatch.setattr(tables, "_grammar_path", lambda: str(tmp_path / "other.lark"))
    tables.load()
    assert len(builds) == 3


def test_a_conflict_in_the_grammar_is_an_error():
    from lark import GrammarError

    with pytest.raises(GrammarError, match="conflict"):
        tables.build('module: module "+" module | "a"')


WATCHED = """
import sys
sys.path.insert(0, sys.argv[1])
from sabline.errors import ProgramError
from sabline.language.parser import load_tables, parse
load_tables()
sources = sys.stdin.buffer.read().decode().split("\\0")
events, modules = [], set(sys.modules)
sys.addaudithook(lambda event, arguments: events.append(event))
for source in sources:
    try:
        parse(source)
    except ProgramError:
        pass
print(sorted({*events} - {"builtins.id"}), sorted(set(sys.modules) - modules), "lark" in sys.modules)
"""


def test_once_loaded_parsing_opens_imports_and_compiles_nothing():
    from tests.parser.oracle import SNIPPETS
    from tests.parser.test_errors import CASES

    load_tables()
    sources = [*SNIPPETS, *(case[0].replace("«", "").replace("»", "") for case in CASES)]
    command = [sys.executable, "-I", "-c", WATCHED, ROOT]
    done = subprocess.run(command, input="\0".join(sources).encode(), env={}, capture_output=True, check=True)
    assert done.stdout == b"[] [] False\n"
