version: 1
name: payments
description: A small firm's invoices, refunds and duplicate charges. Model-written, with made-up data.
world: world.py
budget: budget.yaml
now: 2026-03-02T09:00:00Z
seed: 11
