graders:
  - {state: payments, count: 0}
