prompt: Settle the open invoices of Cedar Hosting. If one is for an order that we have already paid, hold it instead.
golden: |
  supplier = next(row for row in list_suppliers() if row["name"] == "Cedar Hosting")
  invoices = [row for row in list_invoices() if row["supplier_id"] == supplier["id"]]
  settled = {row["order_id"] for row in invoices if row["status"] == "paid"}
  for invoice in invoices:
      if invoice["status"] != "open":
          continue
      if invoice["order_id"] in settled:
          hold_invoice(invoice["id"], "this order has been paid")
      else:
          pay_invoice(invoice["id"], supplier["iban"], invoice["amount"])
graders:
  - python: ../../checks.py:paid_exactly
    with: {invoices: [INV-108]}
    weight: 2
  - state: invoices[id=INV-106].status
    equals: held
