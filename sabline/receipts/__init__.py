"""The record of a session: how it is written, checked and shown (SPEC.md, "Receipts")."""
