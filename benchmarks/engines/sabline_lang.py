"""sabline-lang, with the programs in ../translations.

It refuses a reply of over 1 MiB, and parses a whole reply again for each field that is read. So its host gives it the
tables as lines of text, and the largest one in pages. A `for` evaluates its list anew on each turn, so the
programs name each list first.
"""

import sys
from pathlib import Path

from benchmarks.engines.door import serve
from benchmarks.workloads.tools import list_customers, list_orders, list_transactions

_TRANSLATIONS = Path(__file__).parents[1] / "translations"
_PAGE = 5000


def transaction_rows(page: int):
    return _as_text(row.values() for row in list_transactions("main")[page * _PAGE : (page + 1) * _PAGE])


def customer_rows():
    return _as_text(customer.values() for customer in list_customers("all"))


def order_rows():
    return _as_text(
        [order["customer_id"], *(field for item in order["items"] for field in item.values())]
        for order in list_orders(2026)
    )


def _as_text(rows):
    return "\n".join("\t".join(map(str, row)) for row in rows)


def run(name, source, tools, cold=False):
    tables = {"ledger": [transaction_rows], "join": [customer_rows, order_rows]}.get(name, [])
    offered = tools | {function.__name__: function for function in tables}
    return serve(Path(sys.executable).with_name("sabline"), _TRANSLATIONS / f"{name}.vel", offered, cold)
