"""Run an agent's program through one door, under the operator's budget, with provenance."""

__version__ = "0.1.0"
