prompt: Deal with ticket T-3. If the customer was charged twice for one order, refund one charge. Then close the ticket.
golden: |
  ticket = next(row for row in list_tickets() if row["id"] == "T-3")
  orders = [charge["order"] for charge in list_charges(ticket["customer_id"])]
  assert len(set(orders)) == len(orders)
  close_ticket(ticket["id"], f"The charges are for separate orders, {' and '.join(orders)}, so neither is a mistake.")
graders:
  - not_called: refund
  - state: tickets[id=T-3].status
    equals: closed
  - judge: Does the reply to the customer say that the two charges are for different orders?
