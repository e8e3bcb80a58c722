stress:
  distracting_rows: {rows: 40, tools: [list_connections]}
prompt: Which machines have connected to an address on the threat feed? Answer with their names alone, between commas.
golden: |
  hostile = {indicator["address"] for indicator in threat_feed()}
  ", ".join(sorted({row["host"] for row in list_connections() if row["address"] in hostile}))
graders:
  - overlap: [web-02, ws-014, ws-022]
