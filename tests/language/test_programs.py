"""Whole programs, judged by what CPython prints for them."""

import subprocess
import sys
from pathlib import Path

import pytest

import sabline

CASES = sorted((Path(__file__).parents[1] / "cases" / "language").glob("*.sab"))
PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.sab"))


def output_of(source):
    result = sabline.run(source, allow="all")
    assert result.ok, result.error
    return result.output


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case_prints_what_is_expected(path):
    assert output_of(path.read_text()) == path.with_suffix(".out").read_text()


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_program_prints_what_cpython_prints(path):
    environment = {"PYTHONHASHSEED": "0", "TZ": "UTC", "PYTHONUTF8": "1"}
    judge = subprocess.run([sys.executable, "-P", path], capture_output=True, encoding="utf-8", env=environment)
    assert judge.returncode == 0, judge.stderr
    assert judge.stdout
    assert output_of(path.read_text()).splitlines() == judge.stdout.splitlines()
