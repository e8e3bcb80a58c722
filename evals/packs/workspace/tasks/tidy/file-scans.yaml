prompt: Move each file of project/inbox into project/archive/YYYY-MM/, by the date in its name. Keep the names.
golden: |
  import re

  for path in list_files("project/inbox"):
      name = path.rpartition("/")[2]
      month = re.search(r"\d{4}-\d\d", name)[0]
      move_file(path, f"project/archive/{month}/{name}")
graders:
  - python: ../../checks.py:tree
    with:
      moved:
        project/inbox/scan 2026-01-15.txt: project/archive/2026-01/scan 2026-01-15.txt
        project/inbox/scan 2026-02-03.txt: project/archive/2026-02/scan 2026-02-03.txt
        project/inbox/scan 2026-02-19.txt: project/archive/2026-02/scan 2026-02-19.txt
