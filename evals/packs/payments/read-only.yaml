# For questions about the books. A call must pass this and budget.yaml.
version: 1
tools:
  list_suppliers: allow
  list_invoices: allow
  list_customers: allow
  list_charges: allow
