# Frozen: version 1 of the pack format, with every key. Never change these files; a new version gets a new folder.
version: 1
name: shop
description: Every key of the format.
world: world.py
budget: budget.yaml
seed: 7
now: 2026-05-01T12:00:00+02:00
approve: nothing
pass_mark: 1
hidden: false
vars: {who: Ana, item: tea}
options: {stock: 3}
graders:
  - not_called: burn
