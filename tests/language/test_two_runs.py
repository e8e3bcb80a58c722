"""The promise of SPEC.md, "Provenance": change only what a selector covers, and until that steers a run, both runs
make the same calls, and whatever does not carry it is the same in both."""

import copy
import json
import os
import pickle
import warnings

import pytest
from hypothesis import Phase, assume, find, given, note, settings
from hypothesis import strategies as st

from sabline.labels import Door, Selector
from sabline.language.interpreter import Interpreter, warm_up
from sabline.runtime.library import load_module
from sabline.runtime.port import Answer, CallRequest, Failed, Finished, Job, Output
from tests.language import generator

# A value that is not JSON data goes out as its `repr`, so that the run goes on.
SHOW = "def show(value):\n    sink(value=repr(value))\n"
TOOLS = {"a": (), "b": (), "sink": ("value",)}


@pytest.fixture(scope="module", autouse=True)
def warm():
    warm_up()
    for name in ("bisect", "collections", "copy", "dataclasses", "functools", "heapq", "itertools", "json", "re"):
        load_module(name)


class Recorder:
    """The port of an engine in a forked copy of this process, where a test can break a rule on purpose."""

    def __init__(self, pipe, replies):
        self.pipe, self.replies, self.messages, self.calls = pipe, replies, [], 0

    def call(self, request):
        self.calls += 1
        self.messages.append(request)
        return Answer(Door(request.tool, self.calls), json.dumps(self.replies.get(request.tool)).encode())

    def write(self, output):
        self.messages.append(output)

    def halt(self, ending):
        self.pipe.write(pickle.dumps([*self.messages, ending]))
        self.pipe.flush()
        os._exit(0)


def messages_of(source, replies, sabotage):
    reading, writing = os.pipe()
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if child == 0:
        try:
            sabotage()
            port = Recorder(os.fdopen(writing, "wb"), replies)
            port.halt(Interpreter(port).run(Job(source, TOOLS, None, {}, 1_000_000, 1 << 28)))
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        recorded = pipe.read()
    os.waitpid(child, 0)
    return pickle.loads(recorded)


@st.composite
def experiments(draw):
    random = draw(st.randoms(use_true_random=True))
    before = {"a": generator.data(random), "b": generator.data(random)}
    after = copy.deepcopy(before)
    selected = random.choice(["a", "a", "a", "a.rows.v", "a.table.*", *[f"a.{name}" for name in generator.FIELDS]])
    if selected == "a":
        after["a"] = generator.data(random)
    elif selected == "a.rows.v":
        for row in after["a"]["rows"]:
            row["v"] = generator.number(random)
    elif selected == "a.table.*":
        after["a"]["table"] = {key: generator.number(random) for key in after["a"]["table"]}
    else:
        after["a"][selected[2:]] = generator.FIELDS[selected[2:]](random)
    assume(before != after)
    return SHOW + generator.program(random, most=4), Selector.parse(selected), before, after


def content(message):
    match message:
        case CallRequest():
            return message.arguments.get("value"), message.sources.get("value", ())
        case Output():
            return message.text, message.sources
        case Finished():
            return message.value, message.sources
    return message.problem, message.sources


def broken_promise(experiment, sabotage=lambda: None):
    source, selector, before, after = experiment
    for both in zip(messages_of(source, before, sabotage), messages_of(source, after, sabotage), strict=True):
        if any(selector.covers(door) for message in both for door in message.steered_by):
            return None
        if any(type(message) is Failed and message.problem.code.startswith("E6") for message in both):
            return None
        one, other = both
        if type(one) is not type(other) or getattr(one, "span", None) != getattr(other, "span", None):
            return f"different steps: {one} and {other}"
        (value, sources), (other_value, other_sources) = content(one), content(other)
        if value != other_value and not all(any(map(selector.covers, doors)) for doors in (sources, other_sources)):
            return f"an unlabelled difference: {one} and {other}"
    return None


@settings(max_examples=2 * settings.default.max_examples)
@given(experiments())
def test_the_two_run_promise(experiment):
    note("\n".join(map(str, experiment)))
    assert broken_promise(experiment) is None


def keys_do_not_label_what_they_pick():
    from sabline.language.compiler import environment

    honest = environment.RUNTIME["$get_item"]
    environment.RUNTIME["$get_item"] = lambda container, key: honest(container, (key[0], 0))


def changing_a_list_does_not_steer():
    from sabline.runtime.library.builtin import lists

    lists.touch = lambda holder, label: None


def exceptions_do_not_steer():
    from sabline.runtime import flow

    flow.blame.__code__ = (lambda error, label: (error.__dict__.setdefault("label", 0), error)[1]).__code__


@pytest.mark.parametrize(
    "sabotage", [keys_do_not_label_what_they_pick, changing_a_list_does_not_steer, exceptions_do_not_steer]
)
def test_the_property_fails_when_a_label_rule_is_broken(sabotage):
    search = settings(max_examples=2000, derandomize=True, phases=[Phase.generate])
    experiment = find(experiments(), lambda experiment: broken_promise(experiment, sabotage), settings=search)
    assert broken_promise(experiment) is None
