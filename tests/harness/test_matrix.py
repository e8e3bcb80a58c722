import multiprocessing
import os
import time

import pytest

from sabline.errors import Problem, SetupError
from sabline.harness.matrix import run_matrix


@pytest.mark.parametrize("jobs", [1, 3])
def test_outcomes_keep_the_order_of_the_cases(jobs):
    cases = [lambda n=n: n * n for n in range(25)]  # Neither these nor the work can be pickled.
    assert run_matrix(lambda case: case(), cases, jobs=jobs) == [n * n for n in range(25)]


def test_jobs_are_other_processes():
    assert os.getpid() not in run_matrix(lambda _: os.getpid(), range(4), jobs=2)


def test_no_cases():
    assert run_matrix(str, [], jobs=2) == []


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_error_keeps_its_problem(jobs):
    def work(case):
        raise SetupError(Problem("E202", f"case {case}"))

    with pytest.raises(SetupError) as raised:
        run_matrix(work, [7, 7, 7], jobs=jobs)
    assert raised.value.problem == Problem("E202", "case 7")


def test_an_error_ends_the_cases_that_are_running():
    started = time.monotonic()
    with pytest.raises(ZeroDivisionError):
        run_matrix(lambda seconds: time.sleep(seconds) or 1 / seconds, [100, 0, 100, 100], jobs=2)
    assert time.monotonic() - started < 50
    assert not multiprocessing.active_children()


def test_a_log_gets_ten_lines_of_progress(capsys):
    run_matrix(str, range(95), jobs=1)
    assert capsys.readouterr() == ("", "")
    run_matrix(str, range(95), jobs=1, label="cases")
    output, log = capsys.readouterr()
    assert (output, len(log.splitlines()), log.splitlines()[-1]) == ("", 10, "cases: 95/95")
