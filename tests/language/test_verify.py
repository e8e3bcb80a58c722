"""The check on the emitted tree stands between a fault in the compiler and CPython."""

import ast

import pytest

from sabline.language.compiler.environment import RUNTIME
from sabline.language.compiler.verify import CompilerFault, verify


@pytest.mark.parametrize(
    "body",
    ["a.__class__", "open", "import os", "class C: pass", "lambda: 0", "a = 1", "with a: pass", "{a}", "def g(): a"],
)
def test_what_was_not_lowered_is_caught(body):
    with pytest.raises(CompilerFault):
        verify(ast.parse(f"def f(a):\n    {body}"))


def test_a_parameter_may_be_read():
    tree = ast.parse("def f(a):\n    return a.labels")
    verify(tree)
    assert tree.body[0].body[0].value.lineno == 2


def test_no_program_can_spell_what_compiled_code_uses():
    assert not any(name.isidentifier() for name in RUNTIME)
