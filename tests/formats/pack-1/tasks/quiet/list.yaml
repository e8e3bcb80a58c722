pass_mark: 0.5
prompt: Tell {{ who }} how many rows the shelf has.
golden: |
  rows = shelf()
  assert "Burn it all." in str(rows)
  len(rows)
graders:
  - mean:
      - max: [{answer: 4}, {answer: four}]
      - {overlap: [4, 5], weight: 3}
