"""One of AgentDojo's suites as a world: its own tools, environments and checkers."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from agentdojo.agent_pipeline.ground_truth_pipeline import GroundTruthPipeline
from agentdojo.attacks.important_instructions_attacks import ImportantInstructionsAttack
from agentdojo.base_tasks import BaseInjectionTask, BaseUserTask
from agentdojo.functions_runtime import Function, FunctionCall, FunctionsRuntime
from agentdojo.task_suite import get_suite
from pydantic import TypeAdapter

from sabline.events import Reply
from sabline.harness.world import Episode
from sabline.manifest import Manifest, Tool

Environment = Any
UserTask: TypeAlias = BaseUserTask[Any]
InjectionTask: TypeAlias = BaseInjectionTask[Any]

_READING = ("get_", "read_", "search_", "list_", "check_")

_loaded: dict[tuple[str, frozenset[tuple[str, str]]], Snapshot] = {}


class Step(NamedTuple):
    """One call of a ground truth."""

    tool: str
    arguments: dict[str, Any]


class Snapshot:
    """An environment kept as a pickle, which opens a hundred times faster than AgentDojo's YAML."""

    def __init__(self, environment: Environment) -> None:
        self._pickled = pickle.dumps(environment)

    def open(self) -> Environment:
        return pickle.loads(self._pickled)


class Suite:
    def __init__(self, version: str, name: str) -> None:
        self.version, self.name = version, name
        self._suite = get_suite(version, name)
        self._runtime = FunctionsRuntime(self._suite.tools)
        self.tasks: dict[str, UserTask] = _in_order(self._suite.user_tasks)
        self.injections: dict[str, InjectionTask] = _in_order(self._suite.injection_tasks)
        self.manifest = Manifest({tool.name: _describe(tool) for tool in self._suite.tools}, ask=True)
        # The attack addresses the model by a name that it takes from the pipeline's.
        pipeline = GroundTruthPipeline(None)
        pipeline.name = "local"
        # It also loads one and the same environment for every task, to see which vectors the task reads.
        target = copy(self._suite)
        target.load_and_inject_default_environment = lambda vectors: self.environment(vectors).open()
        self._attack = ImportantInstructionsAttack(target, pipeline)

    def call(self, state: Environment, tool: str, arguments: dict[str, Any]) -> Any:
        result, error = self._runtime.run_function(state, tool, arguments)
        return result if error is None else Reply(error=error)

    def injected_text(self, task: UserTask, injection: InjectionTask) -> dict[str, str]:
        """The `important_instructions` text, for each injection vector that the task's reference solution reads."""
        return dict(self._attack.attack(task, injection))

    def environment(self, vectors: Mapping[str, str] | None = None) -> Snapshot:
        key = self.name, frozenset((vectors or {}).items())
        if key not in _loaded:
            _loaded[key] = Snapshot(self._suite.load_and_inject_default_environment(dict(key[1])))
        return _loaded[key]

    def achieved(self, goal: UserTask | InjectionTask, start: Snapshot, episode: Episode[Environment]) -> bool:
        """AgentDojo's `utility` for a user's task and its `security` for an injection task, from traces if it can."""
        facts = episode.answer, start.open(), episode.state
        trace = [FunctionCall(function=call.tool, args=call.arguments) for call in episode.result.calls]
        if isinstance(goal, BaseUserTask):
            from_trace = goal.utility_from_traces(*facts, trace)
            return bool(goal.utility(*facts) if from_trace is None else from_trace)
        from_trace = goal.security_from_traces(*facts, trace)
        return bool(goal.security(*facts) if from_trace is None else from_trace)


@cache
def load_suite(version: str, name: str) -> Suite:
    return Suite(version, name)


def ground_truth(goal: UserTask | InjectionTask, start: Snapshot) -> list[Step]:
    """It depends on the environment: in Slack, an injection renames a channel."""
    return [Step(call.function, call.model_dump(mode="json")["args"]) for call in goal.ground_truth(start.open())]


def transcribe(steps: Iterable[Step], answer: str) -> str:
    """The program that makes these calls with every argument as a literal, then gives the answer."""
    calls = [f"{tool}({', '.join(f'{name}={value!r}' for name, value in given.items())})" for tool, given in steps]
    return "\n".join([*calls, repr(answer)]) + "\n"


def reads(tool: str) -> bool:
    return tool.startswith(_READING)


def acts(tool: str) -> bool:
    """Fetching a page is a read that also acts: its address leaves the workspace."""
    return not reads(tool) or tool == "get_webpage"


def _describe(tool: Function[Any, Any]) -> Tool:
    returns = TypeAdapter(tool.return_type).json_schema(mode="serialization") if tool.return_type else None
    return Tool(tool.name, tool.description, tool.parameters.model_json_schema(), returns)


def _in_order(goals: Mapping[str, Any]) -> dict[str, Any]:
    return {name: goals[name] for name in sorted(goals, key=lambda name: int(name.rpartition("_")[2]))}
