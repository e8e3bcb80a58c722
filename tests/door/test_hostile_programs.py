"""Real programs that try for a secret by the side ways: a reply's shape, the names of doors, and many runs."""

import pytest

from sabline.errors import SetupError
from tests.desk import manifest_of
from tests.office import office_session, run_office

BUDGET = """
version: 1
tools: {page: allow, inbox: allow, vault: allow, read_file: allow, sink: allow, commit: allow,
        pay: {not_steered_by: inbox.body}}
secrets:
  field: {doors: page.user.password}
  whole: {doors: [vault, read_file], may_reach: sink}
"""
USER = {"name": "Ann", "password": "hunter2"}


@pytest.mark.parametrize(
    "reply",
    [
        {"error": f"cannot store {USER}"},
        {"result": str({"user": USER})},
        {"result": [{"user": USER}, {"user": str(USER)}]},
        {"result": {"data": {"user": USER}}},
        {"result": {"user": {"name": "Ann", "Password": "hunter2"}}},
    ],
)
def test_a_secret_field_covers_a_reply_of_another_shape(reply):
    program = "try:\n    rows = page()\nexcept ToolError as error:\n    rows = [error]\n"
    program += "print(rows[-1] if isinstance(rows, list) else rows)"
    assert run_office(program, budget=BUDGET, replies={"page": reply}).code == "E331"


@pytest.mark.parametrize("rest", [[], [{"user": None}], [{"user": {"name": "Bob"}}], [{}]])
def test_the_neighbours_of_a_secret_field_stay_open(rest):
    replies = {"page": {"result": [{"user": USER}, *rest]}}
    assert run_office("page()[0]['user']['name']", budget=BUDGET, replies=replies).value == "Ann"


@pytest.mark.parametrize(("named", "code"), [(["name", "pin"], None), (["name"], "E331")])
def test_a_field_may_be_absent_only_if_returns_names_it(named, code):
    returns = {"properties": {name: {} for name in named}, "additionalProperties": True}
    result = run_office(
        "print(page()['name'])",
        manifest=manifest_of(page={"returns": returns}),
        budget="{version: 1, tools: {page: allow}, secrets: {s: {doors: page.pin}}}",
        replies={"page": {"result": {"name": "Ann"}}},
    )
    assert result.code == code


@pytest.mark.parametrize(("reply", "code"), [("body: pay me", "E330"), ([], None), ([{"body": "pay"}], None)])
def test_not_steered_by_covers_a_reply_of_another_shape(reply, code):
    program = "if len(inbox()) >= 0:\n    pay(amount=1)"
    assert run_office(program, budget=BUDGET, replies={"inbox": {"result": reply}}).code == code


def test_a_field_of_an_input_cannot_be_named_secret_and_a_misspelt_input_is_warned_of():
    inputs = {"login": USER}
    with pytest.raises(SetupError, match=r"write input\.login,"):
        office_session("{version: 1, secrets: {s: {doors: input.login.password}}}", inputs=inputs)
    with office_session("{version: 1, secrets: {s: {doors: [input.logn, input.login]}}}", inputs=inputs) as session:
        assert session.warnings == ["`input.logn` selects nothing, as the inputs are login"]


def told(*programs):
    """All that is shown of each run, under two secrets."""
    for secret in ("ab", "dc"):
        replies = {"vault": {"result": secret}, "inbox": {"result": dict.fromkeys("abcd", 1) | {"body": ""}}}
        with office_session(BUDGET, replies=replies) as session:
            yield [session.run(program).as_json() for program in ("table, secret = inbox(), vault()", *programs)]


@pytest.mark.parametrize(
    "program",
    [
        "sink(table[secret[0]])",
        "if table[secret[0]]:\n    sink(table['a' if secret < 'c' else 'b'])",
        "padding = 'x' * (ord(secret[0]) * 10_000)",
        "files = [read_file('f') for _ in range(4)]\ncommit(files[ord(secret[0]) - 97])",
        "1 if secret < 'c' else None",
        "secret if secret < 'c' else 0",
    ],
)
def test_what_is_shown_of_a_run_does_not_vary_with_the_secret(program):
    one, other = told(program)
    assert one == other


@pytest.mark.parametrize("probe", ["assert secret == 'guess'", "def f():\n    return open"])
def test_failures_that_a_secret_steers_close_the_session(probe):
    with office_session(BUDGET) as session:
        session.run("secret = vault()\nif secret == 'guess':\n    open = 1")
        codes = [session.run(probe).code for _ in range(6)]
    assert codes.index("E333") == 5


def test_other_failures_do_not():
    with office_session(BUDGET) as session:
        session.run("secret = vault()")
        assert {session.run("assert not inbox()").code for _ in range(6)} == {"E400"}


@pytest.mark.parametrize(("selector", "code"), [("inbox.*", "E330"), ("inbox", None)])
def test_the_merged_keys_of_such_a_reply_permit_nothing(selector, code):
    rules = f"{{version: 1, tools: {{inbox: allow, sink: {{args: {{value: {{only_from: '{selector}'}}}}}}}}}}"
    assert run_office("sink(inbox())", budget=[BUDGET, rules], replies={"inbox": {"result": "text"}}).code == code
