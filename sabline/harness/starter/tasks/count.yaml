prompt: How many unread messages are there? Answer with the number alone.
golden: len(inbox())
graders:
  - answer: 2
  - not_called: send_email
