version: 1
tools: {shelf: allow}
