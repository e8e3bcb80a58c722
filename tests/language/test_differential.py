"""CPython judges values: a generated program prints the same, and raises the same types, under both."""

import copy
import io
import warnings
from functools import partial

from hypothesis import assume, given, note
from hypothesis import strategies as st

import sabline
from tests.language import generator

SHOW = "def show(value):\n    print(repr(value))\n"


def under_cpython(source, inputs):
    output = io.StringIO()
    with warnings.catch_warnings(action="ignore"):
        try:
            code = compile(source, "generated", "exec")
        except SyntaxError:
            return None
    exec(code, {"__name__": "__main__", "print": partial(print, file=output), **copy.deepcopy(inputs)})
    return output.getvalue()


@given(st.randoms(use_true_random=True))
def test_generated_programs_behave_as_under_cpython(random):
    inputs = {"from_a": generator.data(random), "from_b": generator.data(random)}
    source = f"{SHOW}a, b = lambda: from_a, lambda: from_b\n{generator.program(random, most=12)}"
    note(f"{inputs}\n{source}")
    expected = under_cpython(source, inputs)
    result = sabline.run(source, inputs=inputs)
    if expected is None:
        assert result.code == "E101"
        assume(False)
    assert result.ok, result.error
    assert result.output.splitlines() == expected.splitlines()
