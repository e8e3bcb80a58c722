"""The door: the checks on everything that leaves a program, in order (SPEC.md, "The door's checks")."""

from sabline.door.keeper import Doorkeeper
from sabline.door.verdicts import Admitted, Ending

__all__ = ["Admitted", "Doorkeeper", "Ending"]
