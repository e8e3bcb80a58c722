"""Packs: folders of tasks and attacks that run in a simulated world (docs/packs.md)."""
