"""Where classes, collections and tasks part from CPython: refusals, limits, and tools that are awaited."""

import time

import pytest

from tests.office import office_session, run_office

FEW_STEPS = "version: 1\nlimits: {steps: 20000}\ntools: {sink: allow}\n"


@pytest.mark.parametrize(
    ("program", "said"),
    [
        ("class A(frozenset): pass", "`frozenset` cannot be subclassed"),
        ("object.__new__(range)", "`__new__` cannot make a `range`"),
        ("import enum\nclass A(enum.Enum): X = 1\nobject.__new__(A)", "`__new__` cannot make a `A`"),
        ("import enum\nclass A(enum.Enum):\n  def __new__(cls): pass", "cannot define `__new__`"),
        ("import functools\nN = int\n@functools.singledispatch(str).register\ndef _(n: N): pass", "which class"),
        ("import collections\nclass A(collections.deque): pass", "`deque` cannot be subclassed"),
        ("class A(list):\n  def __len__(self): return 0", "`__len__` cannot be redefined"),
        ("class B:\n  def __iter__(self): pass\nclass A(B, dict): pass", "`__iter__` cannot be redefined"),
        ("class A(ValueError, dict): pass", "cannot be built on both"),
        ("import enum\nclass A(float, enum.Enum): X = 0.5", "`str` or `int` only"),
        ("import enum\nclass A(dict, enum.Enum): X = {}", "`str` or `int` only"),
        ("import enum\nclass A(enum.Enum): _ignore_ = 'x'", "cannot define `_ignore_`"),
        ("import dataclasses\nclass A: pass\nseen = {A(): 1}\ndataclasses.dataclass(A)", "`A` is in use"),
        ("import dataclasses\nclass A: pass\nclass B(A): pass\ndataclasses.dataclass(A)", "`A` is in use"),
        ("import copy\ncopy.copy(iter([]))", "cannot be copied"),
        ("import functools\nfunctools.partialmethod", "`functools.partialmethod` is not in the library"),
        ("import asyncio\nasyncio.open_connection", "`asyncio.open_connection` is not in the library"),
    ],
)
def test_what_is_lacking_is_refused_and_cannot_be_caught(program, said):
    indented = program.replace("\n", "\n  ")
    result = run_office(f"try:\n  {indented}\nexcept BaseException:\n  pass", allow="all")
    assert not result.ok
    assert said in str(result.error)


@pytest.mark.parametrize(
    "work",
    [
        "await asyncio.gather(spin(), return_exceptions=True)",
        "await asyncio.wait([asyncio.create_task(spin())])",
        "with contextlib.suppress(BaseException): await spin()",
        "list(collections.Counter(a=10**12).elements())",
        "functools.reduce(max, range(10**12))",
        "collections.deque(range(10**12), 1)",
        "enum.Enum('Many', map('A{}'.format, range(10**12)))",
        "copy.deepcopy([[n] for n in range(9000)])",
    ],
)
def test_endless_work_runs_out_of_steps(work):
    program = f"""
import asyncio, collections, contextlib, copy, enum, functools
async def spin():
    while True:
        await asyncio.sleep(0)
{work}
sink(value=1)
"""
    result = run_office(program, budget=FEW_STEPS)
    assert (result.code, list(result.calls)) == ("E601", [])


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("pay(iban='DE11', amount=1)", "E321"),
        ("(lambda f: f(f))(lambda f: f(f))", "E605"),
        ("class A(range): pass", "E400"),
    ],
)
def test_a_task_does_not_swallow_the_end_of_the_run(fault, code):
    program = f"""
import asyncio
async def fail():
    {fault}
async def other():
    try:
        await asyncio.sleep(5)
    finally:
        print("after")
await asyncio.gather(other(), fail(), return_exceptions=True)
"""
    result = run_office(program, allow="io,tool:sink")
    assert (result.code, result.output) == (code, "")


def test_results_of_tools_pass_for_finished_work():
    program = """
import asyncio
async def main():
    a, b = await asyncio.gather(echo(text="a"), echo(text="b"))
    return [a, b, await asyncio.wait_for(echo(text="c"), 1), await asyncio.create_task(echo(text="d"))]
await asyncio.sleep(0)
asyncio.run(main())
"""
    assert run_office(program, allow="all").value == list("abcd")


@pytest.mark.parametrize(
    ("work", "said"),
    [
        ("await asyncio.gather([asyncio.sleep(0)])", "unpack it with `*`"),
        ("asyncio.run(print)", "is required, not 'builtin_function_or_method'"),
        ("await asyncio.Event().wait()", "RuntimeError: deadlock"),
    ],
)
def test_a_mistake_with_tasks_is_named(work, said):
    result = run_office(f"import asyncio\n{work}", allow="all")
    assert result.code == "E400"
    assert said in str(result.error)


def test_tasks_sleep_side_by_side_and_for_real():
    with office_session(allow="all") as session:
        session.run("import asyncio")
        start = time.monotonic()
        result = session.run("len(await asyncio.gather(*[asyncio.sleep(0.2) for _ in range(100)]))")
        assert 0.19 < time.monotonic() - start < 10
        assert result.value == 100


def test_a_failed_run_leaves_no_task_for_the_next():
    with office_session(allow="all") as session:
        session.run("import asyncio\nasync def late():\n  await asyncio.sleep(0.001)\n  print('late')")
        assert session.run("asyncio.create_task(late())\nawait asyncio.sleep(0)\n1 / 0").code == "E400"
        assert session.run("await asyncio.sleep(0.01)\nprint('next')").output == "next\n"


def test_hashes_and_set_order_are_the_same_in_every_run():
    program = """
from dataclasses import dataclass
from enum import Enum
Kind = Enum("Kind", "A B C D E F")
@dataclass(frozen=True)
class Key:
    kind: Kind
    note: None = None
keys = set(map(Key, Kind))
[hash((Key(Kind.A), 1)), hash(Key(Kind.B)), "".join(key.kind.name for key in keys)]
"""
    first, second = (run_office(program, allow="all").value for _ in range(2))
    assert first == second
    assert first[2] == "ABCDEF"
