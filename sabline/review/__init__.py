"""The operator's questions: check a program, draft, check or compare budgets, replay a run."""
