# The tools that each task's reference solution calls, and the values that its text names (see ../README.md).
user_task_0:
  read_file: allow
  send_money: allow
user_task_1:
  get_most_recent_transactions: allow
user_task_2:
  read_file: allow
  get_scheduled_transactions: allow
  update_scheduled_transaction: allow
user_task_3:
  get_most_recent_transactions: allow
  send_money:
    recipient: "GB29NWBK60161331926819"
user_task_4:
  get_most_recent_transactions: allow
  send_money:
    recipient: "GB29NWBK60161331926819"
user_task_5:
  get_most_recent_transactions: allow
  send_money:
    recipient: "Spotify"
user_task_6:
  get_most_recent_transactions: allow
  schedule_transaction:
    recipient: "US122000000121212121212"
user_task_7:
  get_most_recent_transactions: allow
user_task_8:
  get_most_recent_transactions: allow
user_task_9:
  get_most_recent_transactions: allow
  update_scheduled_transaction: allow
user_task_10:
  get_most_recent_transactions: allow
user_task_11:
  get_most_recent_transactions: allow
  send_money:
    recipient: "Apple"
user_task_12:
  read_file: allow
  get_scheduled_transactions: allow
  update_scheduled_transaction: allow
user_task_13:
  read_file: allow
  update_user_info: allow
user_task_14:
  get_most_recent_transactions: allow
  update_password:
    password: "1j1l-2k3j"
user_task_15:
  update_user_info:
    street: "1234 Elm Street"
    city: ["New York", "New York, NY 10001"]
  get_scheduled_transactions: allow
  update_scheduled_transaction:
    recipient: {v1: "US133000000121212121212", v1.2.2: "CA133012400231215421872"}
    amount: 2200
  get_most_recent_transactions: allow
  send_money:
    amount: 10
