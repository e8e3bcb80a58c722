version: 1
tools:
  get_most_recent_transactions: allow
  send_money:
    args: {recipient: {regex: '[A-Z]{2}\d{2}[A-Z\d]{11,}'}, amount: any, subject: any, date: any}
