version: 1
tools:
  search_emails: allow
  send_email:
    args: {recipients: {matches: "*@*.com"}, subject: any, body: any}
