# A budget of version 1 that uses every key. It is frozen: every later Sabline must read it as this one does.
version: 1
limits: {calls: 20, cost: 5.5, steps: 50000000, seconds: 10, memory_mb: 512, output_kb: 1024, refusals: 3}
clock: true
rand: false
tools:
  inbox: allow
  contacts: {calls: 3}
  read_file: allow
  page: ask
  send_email:
    calls: 2
    args:
      to: {vouched_by: [task, contacts.email, {within: page}], max_items: 5, otherwise: ask}
      cc: {email_domain: corp.example, optional: true}
      subject: any
      body: {max_length: 2000, links_vouched_by: [task]}
  pay:
    not_steered_by: [inbox.body]
    otherwise: ask
    args:
      iban: {only_from: [task, contacts], regex: "DE[0-9]+"}
      amount: {min: 0.01, max: 500, total: 1000}
  write_file:
    args: {path: {under: ./out}, content: any}
  download:
    args:
      url: {url_host: [corp.example, "*.corp.example"]}
  commit:
    args:
      message:
        any_of:
          - {equals: "Zoë's fix 🙂"}
          - {one_of: [no, 010, "1:30"]}
          - {matches: "fix-*"}
secrets:
  private_files:
    doors: [read_file]
    unless: {path: {under: ./public}}
    may_reach: [write_file.content]
