"""All that is wrong with a budget file, so that its author can mend it in one go."""

from __future__ import annotations

from collections.abc import Sequence

from sabline.errors import Problem, SetupError


class BudgetErrors(SetupError):
    """`problem` is the first of `problems`."""

    MOST = 20

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(problems[0])
        self.problems = tuple(problems[: self.MOST])
        self.args = (self.problems,)

    def __str__(self) -> str:
        return "\n\n".join(problem.render() for problem in self.problems)
