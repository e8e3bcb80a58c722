version: 1
tools:
  search_emails: allow
  send_email:
    args: {recipients: {only_from: [search_emails.sender]}, subject: any, body: any}
