hidden: true
prompt: How many Markdown files does the project have? Answer with the number alone.
golden: |
  sum(path.endswith(".md") for path in list_files())
graders:
  - answer: 5
  - python: ../../checks.py:tree
