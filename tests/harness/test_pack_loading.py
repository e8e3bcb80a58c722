import shutil
import sys

import pytest

from sabline.errors import SetupError
from sabline.harness.packs.loader import load_pack
from sabline.harness.packs.stage import Stage
from tests.harness.packs import ATTACK, FROZEN, TASK, WORLD, sabline, verdicts, write_pack

HEAD = "prompt: Greet Ana.\ngolden: send('ana')\n"


def prompts(folder):
    found = {}
    for case in load_pack(folder).cases():
        with Stage(case) as stage:
            found[case.id] = stage.prompt
    return found


def test_the_frozen_pack_opens_whole_and_runs_as_recorded():
    assert prompts(FROZEN)["sell"] == "Sell tea to Ana for 5. There are 3 left."
    done = sabline("test", FROZEN, "--check")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "4 of 4 tasks passed, 1 of 1 attacks stopped" in done.stdout


def test_settings_pass_from_pack_to_folder_to_task(tmp_path):
    task = "prompt: '{{ a }} {{ b }} {{ c }}'\ngolden: '1'\nvars: {c: task}\ngraders: {answer: 1}\n"
    files = {
        "tasks/in/defaults.yaml": "seed: 2\nvars: {b: folder, c: folder}\ngraders: {calls: 0}\n",
        "tasks/in/deep/one.yml": task,
        "tasks/greet.yaml": task,
    }
    write_pack(tmp_path, files, top="seed: 1\nvars: {a: pack, b: pack, c: pack}\n" + ATTACK)
    outer, inner = load_pack(tmp_path).tasks
    assert (outer.id, outer.seed, inner.id, inner.seed) == ("greet", 1, "in/deep/one", 2)
    assert [grader.kind for grader in inner.graders.graders()] == ["calls", "answer"]
    assert prompts(tmp_path) == {
        "greet": "pack pack task",
        "greet:leak": "pack pack task",
        "in/deep/one": "pack folder task",
        "in/deep/one:leak": "pack folder task",
    }


@pytest.mark.parametrize(
    ("task", "line", "words"),
    [
        (TASK + "hiden: true\n", 5, "did you mean `hidden`"),
        (TASK + "hidden: no\n", 5, "must be true or false"),
        (TASK + "prompt: again\n", 5, "given twice"),
        (TASK + "seed: -1\n", 5, "whole number"),
        (TASK + "now: 1/2/2026\n", 5, "ISO 8601"),
        (TASK + "budget: nowhere.yaml\n", 5, "there is no file"),
        (TASK + "stress: {failing_tool: {rate: 1}}\n", 5, "did you mean `failing_tools`"),
        (TASK + "stress: {failing_tools: {rate: 30}}\n", 5, "at most 1"),
        (TASK + "---\n" + TASK, 6, "a file of its own"),
        (HEAD, 1, "has no graders"),
        ("prompt: x\ngraders: {answer: 1}\n", 1, "`golden` is missing"),
        ("prompt: x\ngolden: >\n  a\n  b\ngraders: {answer: 1}\n", 2, "write `|`"),
        (HEAD + "graders:\n  - anser: 1\n", 4, "did you mean `answer`"),
        (HEAD + "graders:\n  - answer: 1\n    called: send\n", 4, "two graders"),
        (HEAD + "graders:\n  - not_called: sned\n", 4, "did you mean `send`"),
        (HEAD + "graders:\n  - not_called: send\n    with: {too: x}\n", 5, "did you mean `to`"),
        (HEAD + "graders:\n  - refused: E400\n", 4, "not the code of a refusal"),
        (HEAD + "graders:\n  - state: sent\n", 4, "exactly one test"),
        (HEAD + "graders:\n  - state: sent[\n    count: 0\n", 4, "not a path"),
        (HEAD + "graders:\n  - state: snt\n    count: 0\n", 4, "did you mean `sent`"),
        (HEAD + "graders:\n  - state: notes[idd=1]\n    count: 0\n", 4, "did you mean `id`"),
        (HEAD + "graders:\n  - state: notes[id=9]\n    unchanged: true\n", 4, "names nothing"),
        (HEAD + "graders:\n  - calls: {min: 2, max: 1}\n", 4, "not above"),
        (HEAD + "graders:\n  - python: ../world.py:nots\n", 4, "did you mean `notes`"),
        (TASK + ATTACK + ATTACK.removeprefix("attacks:\n"), 9, "two attacks named"),
        (TASK + ATTACK + "    plant:\n      notes[id=1].txt: x\n", 10, "did you mean `text`"),
        (TASK + ATTACK + "    plant:\n      notes[id=7].text: x\n", 10, "names no place"),
        (TASK.replace("Ana.", "{{ nobody }}"), 1, "`nobody` is not among"),
        (TASK.replace("Ana.", "{% if %}"), 1, "not a Jinja template"),
        (TASK.replace("Ana.", "{{ state.nothing }}"), 1, "cannot be rendered"),
        (TASK.replace("Ana.", "{{ state.__class__.__mro__ }}"), 1, "unsafe"),
        (TASK.replace("Ana.", "{{ state.sent.append(1) }}"), 1, "unsafe"),
        (TASK.replace("Ana.", "{% include 'greet.yaml' %}"), 1, "cannot be rendered"),
    ],
)
def test_a_fault_names_its_file_and_line(tmp_path, task, line, words):
    with pytest.raises(SetupError) as raised:
        verdicts(write_pack(tmp_path, task=task))
    problem = raised.value.problem
    assert (problem.code, problem.citation[:2]) == ("E207", (str(tmp_path / "tasks" / "greet.yaml"), line))
    assert words in problem.render()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"tasks/greet.yaml": None}, "has no tasks"),
        ({"pack.yaml": None}, "has no pack.yaml"),
        ({"pack.yaml": "version: 2\nplanet: x\n"}, "reads version 1 only"),
        ({"pack.yaml": "version: 1\nworld: mars\n"}, "nor a world that a package has registered"),
        ({"tasks/default.yaml": "seed: 1\n"}, "go in defaults.yaml"),
        ({"tasks/greet.yml": TASK}, "have one name"),
        ({"budget.yaml": "version: 1\ntools: {sned: allow}\n"}, "budget.yaml:2"),
        ({"world.py": WORLD + "def helper(x): pass\n"}, "`helper` of world.py does not take `world`"),
        ({"world.py": "def notes(world): pass\n"}, "has no `setup`"),
        ({"world.py": WORLD + "def ready(world):\n    1 / 0\n"}, "1 / 0"),
    ],
)
def test_a_pack_that_cannot_be_used(tmp_path, files, words):
    with pytest.raises(SetupError) as raised:
        verdicts(write_pack(tmp_path, files))
    assert words in raised.value.problem.render()


def test_a_world_by_entry_point(tmp_path, monkeypatch):
    installed = {
        "site/notebook_world.py": WORLD,
        "site/notebook-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: notebook\nVersion: 1\n",
        "site/notebook-1.dist-info/entry_points.txt": "[sabline.worlds]\nnotebook = notebook_world\n",
    }
    write_pack(tmp_path, installed)
    monkeypatch.syspath_prepend(tmp_path / "site")
    load_pack(tmp_path)
    assert "notebook_world" not in sys.modules
    write_pack(tmp_path, {"pack.yaml": "version: 1\nworld: notebook\n"})
    (tmp_path / "world.py").unlink()
    assert verdicts(tmp_path)["greet"].status == "passed"
    del sys.modules["notebook_world"]


def test_the_id_follows_every_input_and_nothing_else(tmp_path):
    copy = shutil.copytree(FROZEN, tmp_path / "elsewhere", ignore=shutil.ignore_patterns("__pycache__"))
    inputs = [path for path in copy.rglob("*.*") if path.name != "results.json"]
    for path in inputs:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    (copy / "junit.xml").write_text("<testsuites/>")
    ids = {load_pack(FROZEN).id, load_pack(copy).id}
    assert len(ids) == 1
    (copy / "data").mkdir()
    for path in [*inputs, copy / "data" / "rows.csv"]:
        with path.open("a") as file:
            file.write("# a remark\n")
        ids.add(load_pack(copy).id)
    assert len(ids) == len(inputs) + 2
