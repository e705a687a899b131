"""What a model's C costs on each chip: flash, RAM, stack and instructions."""

from treeflash.measuring.budget import Budget
from treeflash.measuring.measurement import Measurement
from treeflash.measuring.measuring import LAYOUTS, measure

__all__ = ["LAYOUTS", "Budget", "Measurement", "measure"]
