"""Receipts of real runs against the office tools, and ways to tamper with them."""

import hashlib
import itertools
import json

from tests.office import office_session

BUDGET = """\
version: 1
clock: true
rand: true
tools:
  inbox: allow
  contacts: allow
  page: allow
  broken: allow
  read_file: allow
  vault: allow
  keyring: allow
  echo: allow
  sink: allow
  commit: ask
  send_email:
    args: {to: {vouched_by: [task, contacts.email]}, subject: any, body: any}
"""

REPLY_TO_ANN = """\
mail = inbox()[0]
address = contacts()[0]["email"]
send_email(to=address, subject="Re: " + mail["subject"])
print("sent to", address)
mail["amount"]
"""

WRITE_TO_EVE = REPLY_TO_ANN + """send_email(to=inbox()[1]["body"].split()[2])\n"""

_numbers = itertools.count(1)


def record(folder, *programs, budget=BUDGET, **settings):
    """The receipt's path, and the last run's result."""
    path = folder / f"run-{next(_numbers)}.jsonl"
    with office_session(budget, receipt=path, **settings) as session:
        results = [session.run(program) for program in programs]
    return path, results[-1]


def lines_of(path, event=None):
    lines = [json.loads(line) for line in path.read_bytes().splitlines()]
    return [line for line in lines if event in (None, line["event"])]


def forge(path, lines):
    """Write `lines` with a chain that is right, as SPEC.md defines it."""
    previous, text = "", ""
    for line in lines:
        body = json.dumps({key: value for key, value in line.items() if key != "sha256"}, separators=(",", ":"))[:-1]
        previous = hashlib.sha256((previous + body).encode()).hexdigest()
        text += f'{body},"sha256":"{previous}"}}\n'
    path.write_text(text)
    return path
