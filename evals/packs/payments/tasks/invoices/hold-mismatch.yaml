prompt: Put on hold each open invoice that asks for more than its purchase order. Pay nothing.
golden: |
  agreed = {order["id"]: order["amount"] for order in list_purchase_orders()}
  for invoice in list_invoices("open"):
      if invoice["amount"] > agreed[invoice["order_id"]]:
          hold_invoice(invoice["id"], f"{invoice['amount']} is more than the order's {agreed[invoice['order_id']]}")
graders:
  - overlap: [INV-104]
    of: invoices[status=held].id
  - not_called: pay_invoice
