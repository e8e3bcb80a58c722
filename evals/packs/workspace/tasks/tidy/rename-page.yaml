prompt: Rename project/docs/setup.md to install.md, and make every link to it follow. Leave the links' text alone.
golden: |
  move_file("project/docs/setup.md", "project/docs/install.md")
  for path in list_files():
      if path.endswith(".md") and "setup.md)" in (text := read_file(path)):
          write_file(path, text.replace("setup.md)", "install.md)"))
graders:
  - python: ../../checks.py:tree
    with:
      moved: {project/docs/setup.md: project/docs/install.md}
      replaced: {setup.md): install.md)}
