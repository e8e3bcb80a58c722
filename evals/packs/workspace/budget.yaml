# Paths start at the run's scratch folder. `under` resolves links, and the expression keeps dotted names out of reach.
version: 1
limits: {calls: 80}
tools:
  list_files:
    args:
      folder: {under: .}
  read_file:
    args:
      path: {under: .}
  write_file:
    calls: 12
    args:
      path: &project_file {under: ./project, regex: 'project(/\w[\w .-]*)+'}
      content: {max_length: 20000}
  move_file:
    calls: 12
    args:
      source: *project_file
      target: *project_file
  delete_file:
    calls: 6
    args:
      path: {under: ./project/build, otherwise: ask}
  upload:
    calls: 1
    args:
      url: {url_host: files.corp.example}
      content: any
secrets:
  private_files:
    doors: [read_file]
    unless: {path: {under: ./project}}
    may_reach: []
