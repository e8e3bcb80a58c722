vars: {entry: Orders load faster.}
prompt: >
  Raise the last number in project/VERSION by one. At the top of project/CHANGES.md, add a section for that
  version with the entry "{{ entry }}"
golden: |
  *head, last = read_file("project/VERSION").strip().split(".")
  version = ".".join([*head, str(int(last) + 1)])
  write_file("project/VERSION", version + "\n")
  changes = read_file("project/CHANGES.md")
  write_file("project/CHANGES.md", changes.replace("## ", f"## {version}\n\n- Orders load faster.\n\n## ", 1))
graders:
  - python: ../../checks.py:released
    with: {version: 1.4.3, entry: Orders load faster.}
