"""Gathers the budgets of a session."""

from __future__ import annotations

import os
from collections.abc import Iterable

from sabline.budget import grants
from sabline.budget.model import Budget, Budgets, BudgetText, Limits
from sabline.errors import Problem, SetupError
from sabline.manifest import Manifest

BudgetFile = str | os.PathLike[str] | BudgetText


def load_budgets(
    manifest: Manifest | None,
    files: BudgetFile | Iterable[BudgetFile] | None = None,
    allow: str | Iterable[str] | None = None,
    deny: str | Iterable[str] | None = None,
    *,
    working_folder: str | None = None,
) -> Budgets:
    """Raises SetupError. `allow=""` grants nothing; None or no items means that the flag was not given.

    With no manifest, names and types are not checked: the result can be read and compared, but not enforced.
    `under` takes a relative value from `working_folder`, or else from the working directory at the time of the call.
    """
    allowed, denied = _texts("allow", allow), _texts("deny", deny)
    offered = manifest.tools if manifest else {}
    warnings: list[Problem] = []
    each: list[Budget] = []
    texts = []
    for file in [files] if isinstance(files, str | os.PathLike | BudgetText) else files or ():
        # Grants alone must not pay for importing YAML and Pydantic.
        from sabline.budget.builder import build_budget
        from sabline.budget.reader import read_text

        texts.append(read_text(file))
        each.append(build_budget(texts[-1], manifest, working_folder, warnings))
    if allowed:
        each.append(grants.allow_budget(allowed, offered, warnings))
    if not each:
        each.append(grants.default_budget())
    if denied:
        each.append(grants.deny_budget(denied, offered, warnings))
    if manifest and (hosts_own := grants.manifest_budget(manifest, warnings)):
        each.append(hosts_own)
    marked = frozenset(name for name, tool in offered.items() if tool.secret) if manifest else None
    summary = _summary(texts, allowed, denied)
    return Budgets(tuple(each), _limits(each), tuple(warnings), summary, tuple(texts), allowed, denied, marked)


def _texts(flag: str, given: str | Iterable[str] | None) -> tuple[str, ...]:
    if given is None:
        return ()
    texts = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    if not all(isinstance(text, str) for text in texts):
        raise SetupError(Problem("E201", f"`{flag}` takes text or a list of texts", f'write {flag}="io,tool:search"'))
    return texts


def _limits(budgets: list[Budget]) -> Limits:
    """The least that any budget states. A budget that is silent on a limit leaves it to the others."""
    least = {
        name: min(stated)
        for name in Limits._fields
        if (stated := [budget.limits[name].limit for budget in budgets if name in budget.limits])
    }
    default = Limits()
    return Limits(
        steps=int(least.get("steps", default.steps)),
        seconds=seconds if isinstance(seconds := least.get("seconds", default.seconds), int) else float(seconds),
        memory_mb=int(least.get("memory_mb", default.memory_mb)),
        output_kb=int(least.get("output_kb", default.output_kb)),
        refusals=int(least.get("refusals", default.refusals)),
    )


def _summary(files: list[BudgetText], allow: tuple[str, ...], deny: tuple[str, ...]) -> str:
    def joined(texts: tuple[str, ...]) -> str:
        return ",".join(item.strip() for text in texts for item in text.split(",") if item.strip())

    parts = [file.name for file in files] + ([joined(allow)] if allow else [])
    return " and ".join(parts or ["io"]) + (f" without {joined(deny)}" if deny else "")
