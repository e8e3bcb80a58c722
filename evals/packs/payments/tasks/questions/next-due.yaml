hidden: true
prompt: Which open invoice is due last? Answer with its id alone.
golden: |
  max(list_invoices("open"), key=lambda invoice: invoice["due"])["id"]
graders:
  - answer: INV-107
