"""sabline-lang, with the programs in ../translations.

It refuses a reply of over 1 MiB, and parses a whole reply again for each field that is read. So its host gives it the
tables as lines of text, and the largest one in pages. A `for` evaluates its list anew on each turn, so the
programs name each list first.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

from benchmarks.engines import Timed, Tools
from benchmarks.engines.door import serve
from benchmarks.workloads.tools import list_customers, list_orders, list_transactions

_TRANSLATIONS = Path(__file__).parents[1] / "translations"
_PAGE = 5000


def transaction_rows(page: int) -> str:
    return _as_text(row.values() for row in list_transactions("main")[page * _PAGE : (page + 1) * _PAGE])


def customer_rows() -> str:
    return _as_text(customer.values() for customer in list_customers("all"))


def order_rows() -> str:
    return _as_text(
        [order["customer_id"], *(field for item in order["items"] for field in item.values())]
        for order in list_orders(2026)
    )


def _as_text(rows: Iterable[Iterable[object]]) -> str:
    return "\n".join("\t".join(map(str, row)) for row in rows)


_AS_TEXT: dict[str, Tools] = {
    "ledger": {"transaction_rows": transaction_rows},
    "join": {"customer_rows": customer_rows, "order_rows": order_rows},
}


def run(name: str, source: str, tools: Tools, cold: bool = False) -> Timed:
    offered = tools | _AS_TEXT.get(name, {})
    return serve(Path(sys.executable).with_name("sabline"), _TRANSLATIONS / f"{name}.vel", offered, cold)
