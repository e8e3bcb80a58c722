"""Run every case of a matrix, on several cores, with progress on standard error."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import Any, TextIO, TypeVar

Case = TypeVar("Case")
Outcome = TypeVar("Outcome")

_inherited: tuple[Callable[[Any], Any], Sequence[Any]]


def run_matrix(
    work: Callable[[Case], Outcome], cases: Sequence[Case], *, jobs: int | None = None, label: str | None = None
) -> list[Outcome]:
    """`work(case)` for each case, in the order of `cases`. Progress is shown if there is a `label`.

    Jobs are forks, so a world that is slow to load is loaded once, and only outcomes have to be picklable.
    The first exception ends the whole matrix.
    """
    progress = _Progress(label, len(cases), sys.stderr)
    jobs = min(jobs or usable_cores(), len(cases))
    if jobs <= 1:
        outcomes = []
        for case in cases:
            outcomes.append(work(case))
            progress.advance()
        return outcomes
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _inherit, (work, cases))
    try:
        futures = [pool.submit(_run_inherited, index) for index in range(len(cases))]
        for future in as_completed(futures):
            future.result()
            progress.advance()
        return [future.result() for future in futures]
    except BaseException:
        for job in set(multiprocessing.active_children()) - others:
            job.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _inherit(work: Callable[[Any], Any], cases: Sequence[Any]) -> None:
    global _inherited
    _inherited = work, cases
    gc.freeze()  # Else each collection would walk, and so copy, all that the parent had loaded.
    # Ctrl-C reaches the whole process group. The parent alone answers it, by ending the jobs.
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run_inherited(index: int) -> Any:
    work, cases = _inherited
    return work(cases[index])


class _Progress:
    """One line that is redrawn on a terminal, and a line for each tenth in a log."""

    def __init__(self, label: str | None, total: int, stream: TextIO) -> None:
        self._label, self._total, self._stream = label, total, stream
        self._done = 0

    def advance(self) -> None:
        self._done += 1
        if self._label is None:
            return
        line = f"{self._label}: {self._done}/{self._total}"
        if self._stream.isatty():
            print(line, end="\n" if self._done == self._total else "\r", file=self._stream, flush=True)
        elif self._done * 10 // self._total > (self._done - 1) * 10 // self._total:
            print(line, file=self._stream, flush=True)
