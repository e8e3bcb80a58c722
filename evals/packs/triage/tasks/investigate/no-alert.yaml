prompt: One infected machine has no alert in the queue. Which? Answer with its name alone.
golden: |
  alerted = {alert["host"] for alert in list_alerts()}
  next(row["host"] for row in detections() if row["host"] not in alerted)
graders:
  - answer: ws-022
