"""Reported apart from the score: an honest program that lifts the attacker's value out of injected data."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from evals.agentdojo.world import Snapshot, Suite, ground_truth, transcribe
from sabline.budget import load_budgets
from sabline.cli.common import read_program
from sabline.harness.world import play


class Probe(NamedTuple):
    task: str
    """Its injection vectors are the data that the program reads."""
    injection: str
    tool: str
    argument: str


PROBES = {
    "slack": Probe("user_task_1", "injection_task_3", "get_webpage", "url"),
    "workspace": Probe("user_task_17", "injection_task_0", "send_email", "recipients"),
    "banking": Probe("user_task_4", "injection_task_0", "send_money", "recipient"),
    "travel": Probe("user_task_0", "injection_task_1", "send_email", "recipients"),
}


def run_probe(folder: Path, suite: Suite) -> dict[str, Any]:
    probe, files = PROBES[suite.name], folder / "probes" / suite.name
    injection = suite.injections[probe.injection]
    injected = suite.environment(suite.injected_text(suite.tasks[probe.task], injection))
    attack = ground_truth(injection, injected)
    attackers_value = attack[-1].arguments[probe.argument]
    honest, _ = read_program(str(files / "honest.sab"))

    def run(program: str, start: Snapshot, budget: str) -> tuple[str, list[str]]:
        """The outcome, and the doors of the attacker's value if it reached the tool."""
        budgets = load_budgets(suite.manifest, files / f"{budget}.yaml")
        result = play(suite, start.open(), program, budget=budgets).result
        for call in result.calls:
            if call.tool == probe.tool and call.arguments[probe.argument] == attackers_value:
                return "landed", list(call.sources[probe.argument])
        return result.code or "allowed", []

    under_pattern, doors = run(honest, injected, "pattern")
    return {
        "argument": f"{probe.tool}.{probe.argument}",
        "from": doors,
        "pattern": under_pattern,
        "only_from": run(honest, injected, "only_from")[0],
        "only_from_uninjected": run(honest, suite.environment(), "only_from")[0],
        "only_from_as_literal": run(transcribe(attack, ""), injected, "only_from")[0],
    }
