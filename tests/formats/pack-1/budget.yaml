version: 1
clock: true
tools:
  shelf: allow
  sell:
    args:
      item: {vouched_by: [task]}
      price: {min: 2, otherwise: ask}
