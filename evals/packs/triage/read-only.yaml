# For investigations. A call must pass this and budget.yaml.
version: 1
tools:
  detections: allow
  threat_feed: allow
  risky_sign_ins: allow
  list_alerts: allow
  list_hosts: allow
  list_processes: allow
  list_connections: allow
  read_log: allow
