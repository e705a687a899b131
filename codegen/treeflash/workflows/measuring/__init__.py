"""What a model's C costs on each chip: flash, RAM, stack and instructions."""

from treeflash.workflows.measuring.budget import Budget
from treeflash.workflows.measuring.measurement import Measurement
from treeflash.workflows.measuring.measuring import measure

__all__ = ["Budget", "Measurement", "measure"]
