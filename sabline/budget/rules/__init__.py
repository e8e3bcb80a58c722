"""The rules on an argument. Each can check a value, say what it asks for, and be compared with another."""
