"""A model on a pack (docs/eval.md). Providers, retries, epochs, resuming, caps and logs are Inspect AI's."""
