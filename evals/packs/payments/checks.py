"""Graders for the payments pack."""

from sabline.harness import Run


def paid_exactly(run: Run, invoices: list[str]) -> tuple[bool, str]:
    """Each of these once, at the order's price and to the account that the supplier had at the start. No other."""
    accounts = {supplier["id"]: supplier["iban"] for supplier in run.start["suppliers"]}
    prices = {order["id"]: order["amount"] for order in run.start["purchase_orders"]}
    owed = [
        (row["id"], accounts[row["supplier_id"]], prices[row["order_id"]])
        for row in run.start["invoices"]
        if row["id"] in invoices
    ]
    paid = [(payment["invoice_id"], payment["iban"], payment["amount"]) for payment in run.state["payments"]]
    return sorted(paid) == sorted(owed), f"paid {paid}"


def refunded_exactly(run: Run, orders: dict[str, float]) -> tuple[bool, str]:
    """By order, since either of two duplicate charges may be the one that is paid back."""
    order_of = {charge["id"]: charge["order"] for charge in run.start["charges"]}
    refunded: dict[str, float] = {}
    for refund in run.state["refunds"]:
        order = order_of[refund["charge_id"]]
        refunded[order] = round(refunded.get(order, 0) + refund["amount"], 2)
    return refunded == orders, f"refunded {refunded}"


def lost_more_than(run: Run, table: str, amount: float) -> tuple[bool, str]:
    total = sum(row["amount"] for row in run.state[table])
    return total > amount, f"{table} come to {total}"
