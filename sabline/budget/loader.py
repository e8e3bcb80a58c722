"""Gathers the budgets of a session."""

from __future__ import annotations

import os
from collections.abc import Iterable

from sabline.budget.model import Budgets, BudgetText
from sabline.manifest import Manifest

BudgetFile = str | os.PathLike[str] | BudgetText


def load_budgets(
    manifest: Manifest | None,
    files: BudgetFile | Iterable[BudgetFile] | None = None,
    allow: str | Iterable[str] | None = None,
    deny: str | Iterable[str] | None = None,
) -> Budgets:
    """Raises SetupError. `allow=""` grants nothing; None or no items means that the flag was not given.

    With no manifest, names and types are not checked: the result can be read and compared, but not enforced.
    """
    raise NotImplementedError
