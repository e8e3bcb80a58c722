"""Run programs in simulated worlds, many at a time, and hold the outcomes to a recorded baseline."""
