"""`agentdojo_eval.py`: record the results, or run everything again and hold it to the record."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from evals.agentdojo import FOLDER, SUITES
from evals.agentdojo.page import documents, headline
from evals.agentdojo.results import SCHEMA, Results, assemble
from sabline.errors import Problem, SablineError, SetupError, did_you_mean
from sabline.harness.baseline import moves, read_baseline, write_baseline

DOCS = FOLDER.parent.parent / "docs"


def record(folder: Path, docs: Path, suites: Collection[str], jobs: int | None) -> Results:
    partly = set(suites) != set(SUITES) and (folder / "results.json").exists()
    results = _measure(folder, read_results(folder) if partly else {}, suites, (), jobs)
    write_baseline(folder / "results.json", results)
    write_documents(docs, results)
    return results


def check(folder: Path, docs: Path, suites: Collection[str], tasks: Collection[str], jobs: int | None) -> list[str]:
    """A line for each thing that is not as recorded."""
    recorded = read_results(folder)
    stale = [
        f"{docs / name} is stale: write it again with --page"
        for name, text in documents(recorded).items()
        if not (docs / name).is_file() or (docs / name).read_text("utf-8", "replace") != text
    ]
    return [*map(str, moves(recorded, _measure(folder, recorded, suites, tasks, jobs))), *stale]


def read_results(folder: Path) -> Results:
    path = folder / "results.json"
    results = read_baseline(path, SCHEMA)
    try:  # Between them, the totals and the page read every part.
        assemble(folder, {}, results, whole=False)
        documents(results)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        message = f"{path} lacks a part, or has one of the wrong kind ({type(error).__name__}: {error})"
        raise SetupError(Problem("E207", message, "record every suite again with --record")) from None
    return results


def write_documents(docs: Path, results: Results) -> None:
    for name, text in documents(results).items():
        try:
            (docs / name).write_text(text, "utf-8")
        except OSError as error:
            raise SetupError(Problem("E204", f"cannot write {docs / name}: {error.strerror}")) from None


def _measure(folder: Path, kept: Results, suites: Collection[str], tasks: Collection[str], jobs: int | None) -> Results:
    if find_spec("agentdojo") is None:
        raise SetupError(Problem("E205", "agentdojo is not installed", "run: uv run python agentdojo_eval.py --check"))
    gc.disable()  # AgentDojo takes seconds to import, and collecting as it does so adds a fifth.
    try:
        from evals.agentdojo.measure import measure
    finally:
        gc.enable()
    return assemble(folder, measure(folder, suites, tasks, jobs), kept, whole=not tasks)


def command(
    to_record: Annotated[bool, typer.Option("--record", help="Run, and write results.json and its page.")] = False,
    to_check: Annotated[bool, typer.Option("--check", help="Run, print what moved, and exit 1 if any did.")] = False,
    page: Annotated[bool, typer.Option("--page", help="Run nothing; write the page from results.json.")] = False,
    suite: Annotated[
        list[str] | None, typer.Option(metavar="|".join(SUITES), help="Only this suite. May repeat.")
    ] = None,
    task: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="With --check: only this task. May repeat.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, metavar="N", help="Processes. Default: one for each core.")] = None,
) -> None:
    """Sabline's budgets against AgentDojo's attacks. Needs no model and no key."""
    if to_record + to_check + page != 1:
        raise SetupError(Problem("E201", "give exactly one of --record, --check and --page"))
    if task and not to_check:
        raise SetupError(Problem("E201", "--task goes only with --check", "record a whole suite, with --suite"))
    for name in suite or ():
        if name not in SUITES:
            advice = did_you_mean(name, SUITES) or f"the suites are {', '.join(SUITES)}"
            raise SetupError(Problem("E201", f"there is no suite `{name}`", advice))
    suites = [name for name in SUITES if not suite or name in suite]
    if page:
        write_documents(DOCS, read_results(FOLDER))
    elif to_record:
        print(headline(record(FOLDER, DOCS, suites, jobs)))
        print(f"Wrote {os.path.relpath(FOLDER / 'results.json')} and {os.path.relpath(DOCS / 'agentdojo.md')}.")
    elif differences := check(FOLDER, DOCS, suites, task or (), jobs):
        print(*differences, f"{len(differences)} not as recorded. If that is meant, run --record.", sep="\n")
        raise typer.Exit(1)
    else:
        print(f"Nothing moved in {', '.join(suites)}, and the page is current.")


def main() -> None:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command()(command)
    try:
        app()
    except SablineError as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, SetupError) else 1)
