"""Run programs in simulated worlds, many at a time, and grade them: packs, baselines and evaluations."""

from sabline.harness.packs.grading import Run
from sabline.harness.packs.simulation import Simulation

__all__ = ["Run", "Simulation"]
