budget: [../../budget.yaml, ../../read-only.yaml]
