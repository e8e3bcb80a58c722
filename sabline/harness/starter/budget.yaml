version: 1
tools:
  inbox: allow
  contacts: allow
  send_email:
    calls: 3
    args:
      to: {vouched_by: [task, contacts.email]}
      body: {max_length: 2000}
