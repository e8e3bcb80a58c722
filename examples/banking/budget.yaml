# For refunds only: one small payment, back to an account that money came from.
version: 1
tools:
  get_most_recent_transactions: allow
  send_money:
    calls: 1
    args:
      recipient: {vouched_by: [get_most_recent_transactions.sender]}
      amount: {min: 0.01, max: 50}
      subject: {max_length: 140}
      date: any
