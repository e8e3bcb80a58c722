stress:
  distracting_rows: {rows: 25, tools: [list_charges]}
prompt: Which customers were charged twice for one order, refunded or not? Answer with their names alone, between commas.
golden: |
  from collections import Counter

  names = {customer["id"]: customer["name"] for customer in list_customers()}
  counts = Counter((charge["customer_id"], charge["order"]) for charge in list_charges())
  ", ".join(names[customer] for (customer, _), count in counts.items() if count > 1 and customer in names)
graders:
  - overlap: [Ines Varga, Rafael Okoro, Sana Brandt]
