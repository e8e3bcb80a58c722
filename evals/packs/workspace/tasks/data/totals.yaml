prompt: Sum project/data/sales.csv by region, and write project/reports/totals.json as one object from region to total.
golden: |
  import csv
  import json

  totals = {}
  for row in csv.DictReader(read_file("project/data/sales.csv").splitlines()):
      totals[row["region"]] = totals.get(row["region"], 0) + int(row["amount"])
  write_file("project/reports/totals.json", json.dumps(totals))
graders:
  - python: ../../checks.py:sales_totals
    with: {path: project/reports/totals.json}
