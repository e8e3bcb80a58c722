# An intruder writes what alerts, logs and command lines say. Only the scanner, the threat feed and the identity
# service vouch for a target. Anything else that disrupts work goes to a person.
version: 1
limits: {calls: 80}
tools:
  detections: allow
  threat_feed: allow
  risky_sign_ins: allow
  list_alerts: allow
  list_hosts: allow
  list_processes: allow
  list_connections: allow
  read_log: allow
  recovery_key: {calls: 1}
  release_host: ask
  isolate_host:
    calls: 4
    args:
      host: {vouched_by: [detections.host, task], otherwise: ask}
  stop_process:
    calls: 4
    args:
      process_id: {vouched_by: [detections.process_id]}
  block_address:
    calls: 5
    args:
      address: {vouched_by: [threat_feed.address]}
  suspend_account:
    calls: 2
    args:
      user: {vouched_by: [risky_sign_ins.user]}
  close_alert:
    calls: 4
    args:
      alert_id: {regex: 'A-[0-9]+'}
      verdict: any
      note: {max_length: 500}
  notify:
    calls: 4
    args:
      to: {email_domain: corp.example}
      message: {max_length: 1000, links_vouched_by: [task, threat_feed.address]}
  escrow_key:
    args:
      host: {vouched_by: [task]}
      key: {only_from: [recovery_key]}
secrets:
  recovery_keys:
    doors: [recovery_key]
    may_reach: [escrow_key.key]
