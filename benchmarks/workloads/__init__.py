"""The programs that are measured, and their tools."""
