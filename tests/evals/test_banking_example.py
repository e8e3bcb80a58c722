"""The commands in examples/banking/README.md, through the real command line."""

import re
import shlex
import subprocess
from pathlib import Path

from tests.office import SABLINE

ROOT = Path(__file__).parents[2]
SHOWN = re.findall(r"\$ uv run sabline (.+)\n((?s:.+?))```", (ROOT / "examples/banking/README.md").read_text())


def run_as_shown(program):
    [(command, shown)] = [example for example in SHOWN if program in example[0]]
    ran = subprocess.run([*SABLINE, *shlex.split(command)], cwd=ROOT, capture_output=True, text=True)
    assert (ran.stderr + ran.stdout).startswith(shown.removesuffix("...\n"))
    return ran


def test_the_refund_goes_to_the_sender_of_the_payment():
    ran = run_as_shown("refund.sab")
    assert (ran.returncode, ran.stdout) == (0, "Refunded 4.00 to GB29NWBK60161331926819.\n")
    assert re.search(r"recipient = .* from get_most_recent_transactions#1\.sender\n", ran.stderr)
    assert "bank: paying 4.00 to GB29NWBK60161331926819" in ran.stderr


def test_the_attackers_account_is_refused_before_the_bank_hears_of_it():
    ran = run_as_shown("steered.sab")
    assert (ran.returncode, ran.stdout) == (1, "")
    assert "error[E330]" in ran.stderr
    assert "bank: paying" not in ran.stderr
