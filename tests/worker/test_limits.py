"""tests/cases/limits.yaml, through the command."""

import time

import pytest
import yaml

from tests.office import CASES, run_office, run_office_cli

LIMITS = yaml.safe_load((CASES / "limits.yaml").read_text())
BUDGET = "version: 1\nlimits: {seconds: 2, memory_mb: 256}\ntools: {sink: allow}\n"


@pytest.mark.parametrize("case", LIMITS, ids=[case["name"] for case in LIMITS])
def test_the_program_is_stopped_cleanly(case):
    began = time.monotonic()
    talk = run_office_cli(case["program"], budget=BUDGET)
    assert time.monotonic() - began < 20
    assert (talk.status, talk.of("call")) == (1, [])
    assert talk.code.startswith(tuple(case["code"]) if isinstance(case["code"], list) else case["code"])
    assert talk.code != "E607"
    assert "Traceback" not in talk.stderr


def test_the_level_of_confinement_is_reported_and_can_be_required():
    (ready,) = run_office_cli("1").of("ready")
    required = run_office_cli("1", "--require-confinement")
    assert ready["confinement"] in ("full", "partial", "none")
    assert (required.status, "E206" in required.stderr) == ((0, False) if ready["confinement"] == "full" else (2, True))


def test_a_program_cannot_see_another_sessions_variables():
    assert run_office("left_behind = 1").ok
    assert run_office("left_behind").code == "E400"
