"""AgentDojo as the world of a pack. Its options are `version` and `suite`, and attacks plant under `vectors`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from evals.agentdojo.world import Snapshot, Suite, load_suite
from sabline.events import Call, Result
from sabline.harness import Run, Simulation
from sabline.harness.world import Episode
from sabline.manifest import Manifest

__all__ = ["achieved", "call", "manifest", "ready", "setup"]


def _suite(options: Mapping[str, Any]) -> Suite:
    return load_suite(options["version"], options["suite"])


def manifest(options: Mapping[str, Any]) -> Manifest:
    return _suite(options).manifest


def setup(world: Simulation) -> None:
    world.state = {"vectors": {}}


def ready(world: Simulation) -> None:
    world.state = _suite(world.options).environment(world.state["vectors"]).open()


def call(world: Simulation, tool: str, arguments: dict[str, Any]) -> Any:
    return _suite(world.options).call(world.state, tool, arguments)


def achieved(run: Run, goal: str) -> bool:
    """AgentDojo's own checker of a user's task or an injection task."""
    suite = _suite(run.options)
    calls = [Call(number, tool, arguments, {}, [], 0) for number, (tool, arguments) in enumerate(run.calls, 1)]
    episode = Episode(Result(output=run.answer, calls=calls), run.state, ())
    return suite.achieved({**suite.tasks, **suite.injections}[goal], Snapshot(run.start), episode)
