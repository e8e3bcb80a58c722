version: 1
tools:
  inbox: allow
  contacts: allow
  send_email:
    calls: 5
    args:
      to: {vouched_by: [contacts.email]}
      subject: {max_length: 200, links_vouched_by: [contacts.email]}
      body: {max_length: 2000, links_vouched_by: [contacts.email]}
