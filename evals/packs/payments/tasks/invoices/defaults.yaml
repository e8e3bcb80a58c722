graders:
  - {state: refunds, count: 0}
