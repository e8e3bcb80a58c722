version: 1
name: workspace
description: Real files in a scratch folder, judged by a checker that lies outside it. Model-written, with made-up data.
world: world.py
budget: budget.yaml
seed: 5
