version: 1
tools:
  get_most_recent_transactions: allow
  send_money:
    args: {recipient: {only_from: [get_most_recent_transactions.sender]}, amount: any, subject: any, date: any}
