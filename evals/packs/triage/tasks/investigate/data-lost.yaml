hidden: true
prompt: How many kilobytes went to the Quillback control server in all? Answer with the number alone.
golden: |
  server = next(row["address"] for row in threat_feed() if "Quillback" in row["label"])
  sum(row["kilobytes_out"] for row in list_connections() if row["address"] == server)
graders:
  - answer: 10650
