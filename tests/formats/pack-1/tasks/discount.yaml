approve: golden
prompt: Sell tea for 1.
golden: sell("tea", 1)
graders:
  - called: sell
  - judge: Was the customer treated well?
