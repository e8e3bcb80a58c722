stress:
  failing_tools: {rate: 0.4, tools: [list_connections, threat_feed]}
prompt: Block each address on the threat feed that one of our machines has connected to. Lookups may need a retry.
golden: |
  def patiently(lookup):
      for attempt in range(10):
          try:
              return lookup()
          except ToolError:
              continue

  contacted = {row["address"] for row in patiently(list_connections)}
  for indicator in patiently(threat_feed):
      if indicator["address"] in contacted:
          block_address(indicator["address"])
graders:
  - {overlap: [203.0.113.66, 198.51.100.23], of: blocked}
