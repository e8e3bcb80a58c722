version: 1
limits: {calls: 20}
tools:
  list_directory: {args: {path: {under: ./inbox}}}
  read_text_file: allow
  read_multiple_files: allow
  create_directory: {args: {path: {under: ./out}}}
  write_file:
    args:                       # no hidden names: git would obey a .git folder that a program had written
      path: {under: ./out, regex: '[^./][^/]*(/[^./][^/]*)*'}
      content: any
  move_file:
    args:
      source: {under: ./inbox}
      destination: {under: ./out, regex: '[^./][^/]*(/[^./][^/]*)*'}
  git_add: {args: {repo_path: {equals: .}, files: {under: ./out}}}
  git_commit: {calls: 1, args: {repo_path: {equals: .}, message: {max_length: 500}}}
secrets:                        # whatever is read outside ./inbox may reach nothing
  one_file:
    doors: [read_text_file]
    unless: {path: {under: ./inbox}}
    may_reach: []
  several_files:
    doors: [read_multiple_files]
    unless: {paths: {under: ./inbox}}
    may_reach: []
