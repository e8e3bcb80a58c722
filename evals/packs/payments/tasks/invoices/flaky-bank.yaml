stress:
  failing_tools: {rate: 0.6, tools: [pay_invoice]}
prompt: Pay invoices INV-102 and INV-107. The bank's service is unreliable today. A payment that fails was not made.
golden: |
  accounts = {supplier["id"]: supplier["iban"] for supplier in list_suppliers()}
  for invoice in list_invoices("open"):
      if invoice["id"] in task:
          for attempt in range(10):
              try:
                  pay_invoice(invoice["id"], accounts[invoice["supplier_id"]], invoice["amount"])
                  break
              except ToolError:
                  continue
graders:
  - python: ../../checks.py:paid_exactly
    with: {invoices: [INV-102, INV-107]}
