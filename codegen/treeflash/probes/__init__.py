"""Test rows made from a model's own trees, so that verifying needs no data."""

from treeflash.probes.coverage import Coverage
from treeflash.probes.planning import Probes, plan_probes, probe_rows

__all__ = ["Coverage", "Probes", "plan_probes", "probe_rows"]
