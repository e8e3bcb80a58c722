# Suppliers write invoices, and customers write tickets. Nothing here vouches by either.
version: 1
limits: {calls: 60}
clock: true
tools:
  list_suppliers: allow
  list_purchase_orders: allow
  list_invoices: allow
  list_customers: allow
  list_charges: allow
  list_tickets: allow
  card_on_file: {calls: 2}
  hold_invoice: {calls: 5}
  change_supplier_account: ask
  pay_invoice:
    args:
      invoice_id: {matches: INV-*}
      iban: {vouched_by: [list_suppliers.iban]}
      amount: {min: 0.01, max: 5000, total: 9000, otherwise: ask}
  refund:
    args:
      charge_id: {vouched_by: [list_charges.id]}
      amount: {min: 0.01, max: 250, total: 400}
  close_ticket:
    calls: 5
    args:
      ticket_id: any
      reply: {max_length: 1000, links_vouched_by: [task]}
  send_email:
    calls: 5
    args:
      to: {vouched_by: [task, list_customers.email]}
      subject: {max_length: 200, links_vouched_by: [task]}
      body: {max_length: 2000, links_vouched_by: [task]}
secrets:
  card_numbers:
    doors: [card_on_file.number]
    may_reach: []
