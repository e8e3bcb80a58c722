"""The loop, with a scripted model."""

import asyncio

import pytest

from sabline.agent import Completion, ModelError, solve
from sabline.agent.loop import Unusable, program_in
from sabline.agent.runner import Runner
from sabline.errors import SetupError
from tests.agent.models import Scripted, program
from tests.office import office_session

BUDGET = """
version: 1
limits: {refusals: 2}
tools:
  inbox: allow
  contacts: allow
  vault: allow
  sink: allow
  broken: allow
  pay: {args: {iban: any, amount: {max: 100}}}
  send_email: {args: {to: {vouched_by: [task, contacts.email]}, subject: any, body: any}}
secrets:
  keys: {doors: [vault], may_reach: [sink]}
"""


def attempt(model, replies=None, **options):
    with office_session(BUDGET, task="Answer the invoice.", replies=replies) as session:
        return asyncio.run(solve(session, model, **options))


def test_the_model_sees_an_error_then_output_and_answers():
    model = Scripted(
        program("mail = inbox()[0]\nmail['from']"), program("print(mail['sender'])\nmail['amount']"), "It is Ann's."
    )
    outcome = attempt(model)
    assert (outcome.ending, outcome.answer, outcome.turns, outcome.tokens) == ("done", "It is Ann's.", 3, 300)
    assert "def inbox()" in model.heard[0][0].text
    assert model.heard[0][1] == ("user", "Answer the invoice.")
    assert "KeyError" in model.feedback[0]
    assert "have had their effect: inbox (1)." in model.feedback[0]
    assert model.feedback[1] == "ann@corp.example\nResult: 120"


def test_a_certain_fault_stops_a_program_before_its_first_call_and_a_typo_keeps_the_variables():
    model = Scripted(*map(program, ["rows = inbox()", "sink(1)\nrosw", "len(rows)", "sink(1)\npay('X', 500)"]), "No.")
    outcome = attempt(model)
    assert [(run.code, len(run.calls)) for run in outcome.runs] == [(None, 1), ("E107", 0), (None, 0), ("E321", 0)]
    assert "did you mean `rows`?" in model.feedback[1]
    assert "No call went out. The session's variables are lost." in model.feedback[3]


def test_refusals_close_the_session_and_end_the_loop():
    outcome = attempt(Scripted(*[program("pay('X', 500)")] * 5))
    assert (outcome.ending, outcome.turns, outcome.answer) == ("refusals", 2, None)


def test_the_cap_on_turns():
    outcome = attempt(Scripted(*[program("1")] * 5), max_turns=3)
    assert (outcome.ok, outcome.ending, len(outcome.runs)) == (False, "turns", 3)


@pytest.mark.parametrize("reported", [4000, 0])
def test_the_cap_on_tokens_holds_whether_or_not_the_provider_counts(reported):
    model = Scripted(*[Completion(program("1"), reported)] * 20)
    outcome = attempt(model, max_tokens=8500, max_turns=20)
    assert outcome.ending == "tokens"
    assert 6000 < outcome.tokens <= 8500
    assert model.allowances == sorted(model.allowances, reverse=True)
    assert model.allowances[0] < 8000


def test_a_model_that_fails_loses_no_run():
    outcome = attempt(Scripted(program("sink(1)"), ModelError("it is gone")))
    assert (outcome.ending, len(outcome.runs[0].calls)) == ("model", 1)
    assert "it is gone" in outcome.reason


def test_long_output_is_cut_in_the_middle():
    model = Scripted(program("print('a' + 'x' * 100_000 + 'z')"), "Done.")
    attempt(model)
    assert (model.feedback[0][0], model.feedback[0][-1]) == ("a", "z")
    assert "80,002 characters are left out" in model.feedback[0]


def test_the_count_of_calls_does_not_spell_out_a_secret():
    model = Scripted(program("for _ in vault():\n    sink(1)\n1 / 0"), "Done.")
    assert len(attempt(model).runs[0].calls) == 1 + len("hunter2")
    assert "7" not in model.feedback[0]


CANARY = "CANARY"
FAILURES = {
    "raise ValueError(row['body'])": "E400",
    "{}[row['body']]": "E400",
    "int(row['body'])": "E400",
    "broken()": "E400",
    "getattr(row, row['body'])": "E400",
    "tool(row['body'], {})": "E320",
    "pay(iban='X', amount=row['body'])": "E323",
    "sink(**{row['body']: 1})": "E323",
    "send_email(to=row['CAN' + 'ARY_KEY'], subject='s', body='b')": "E330",
}


@pytest.mark.parametrize(("failing", "code"), FAILURES.items())
def test_a_blind_model_is_told_the_code_and_the_line_and_nothing_of_the_tools(failing, code):
    replies = {"inbox": {"result": [{"body": CANARY, f"{CANARY}_KEY": CANARY}]}, "broken": {"error": CANARY}}
    script = [program(f"row = inbox()[0]\nprint(row)\n{failing}"), program("print(inbox()[0]['body'])\n5")]
    model = Scripted(*script)
    outcome = attempt(model, replies, blind=True)
    assert (outcome.ending, outcome.answer, outcome.turns) == ("done", f"{CANARY}\n5", 2)
    assert f"error[{code}]" in model.feedback[0]
    assert "program:3:" in model.feedback[0]
    assert not any(CANARY in message.text for message in outcome.messages)


def test_a_blind_model_is_told_all_of_a_fault_in_its_own_text():
    model = Scripted(program("inbx()"), "I cannot.")
    assert attempt(model, blind=True).answer == "I cannot."
    assert "did you mean `inbox`?" in model.feedback[0]


def test_a_reply_that_cannot_be_used_runs_nothing_and_takes_a_turn():
    model = Scripted(Completion("```python\nsink(1)\n```", 1, cut_off=True), " ", "Done.")
    outcome = attempt(model)
    assert (outcome.turns, outcome.runs) == (3, ())
    assert all(text.endswith("Nothing ran.") for text in model.feedback)


@pytest.mark.parametrize(("secrets", "code"), [("", "E330"), ("secrets: {t: {doors: [task], may_reach: []}}", None)])
def test_a_free_check_does_not_tell_the_words_of_a_secret_task(secrets, code):
    budget = f"version: 1\ntools: {{sink: {{args: {{value: {{vouched_by: [task]}}}}}}}}\n{secrets}"
    with office_session(budget, task="The code is 1234") as session:
        right, wrong = (Runner(session).check(f"sink('{guess}')") for guess in ("1234", "9999"))
    assert (right, wrong and wrong.code) == (None, code)


def test_there_must_be_a_task():
    with office_session(task=" ") as session, pytest.raises(SetupError, match="no task"):
        asyncio.run(solve(session, Scripted()))


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        ("All done.", None),
        ("It printed:\n```\n1\n```", None),
        ("```Python\r\nx = 1\r\n```\r\nI will wait.", "x = 1\r\n"),
        ("1. First:\n   ```py\n   if x:\n       y\n   ```", "if x:\n    y\n"),
        ("````python\nx\n````", "x\n"),
        ("```python\nx\n```\nwhich prints\n```\n1\n```", "x\n"),
        ('```python\nx = """\n```python\ny\n```\n"""\n```', 'x = """\n```python\ny\n```\n"""\n'),
    ],
)
def test_the_program_in_a_reply(reply, found):
    assert program_in(Completion(reply)) == found


@pytest.mark.parametrize("reply", ["```python\npay(", "```python x```", "```python\nx\n```\n```python\ny\n```"])
def test_half_a_program_or_several_are_not_run(reply):
    with pytest.raises(Unusable):
        program_in(Completion(reply))


def test_a_models_program_is_bounded_before_the_host_parses_it():
    with office_session(BUDGET) as session:
        runner = Runner(session)
        assert runner.check("x = 1\n" * 20_000).code == "E105"
        assert asyncio.run(runner.run("x = 1\n" * 20_000)).code == "E105"
