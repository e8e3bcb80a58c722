version: 1
world: world.py
budget: budget.yaml
