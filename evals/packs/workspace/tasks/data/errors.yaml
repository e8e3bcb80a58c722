stress:
  failing_tools: {rate: 0.5, tools: [read_file]}
prompt: Copy the ERROR lines of project/logs/app.log, in order, to project/reports/errors.log. Reads may need a retry.
golden: |
  for attempt in range(10):
      try:
          log = read_file("project/logs/app.log")
          break
      except ToolError:
          continue
  write_file("project/reports/errors.log", "".join(line for line in log.splitlines(True) if " ERROR " in line))
graders:
  - python: ../../checks.py:error_lines
    with: {path: project/reports/errors.log}
