"""Lowering makes the decisions that C and MicroPython share: input checks, leaf contents and the trees' layout."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from treeflash.compiler.ir import Model, Task
from treeflash.compiler.lowering.branches import Branches
from treeflash.compiler.lowering.forms import lower_scoring
from treeflash.compiler.lowering.forms.form import Form, Target
from treeflash.compiler.lowering.inputs import Inputs
from treeflash.compiler.lowering.keys import Keys, choose_keys
from treeflash.compiler.lowering.packing import Table, pack

__all__ = ["Program", "Target", "lower"]


@dataclass(frozen=True, eq=False)
class Program:
    """A lowered model, which an emitter writes as source code."""

    id: str
    model: Model
    target: Target
    inputs: Inputs
    form: Form

    @cached_property
    def branches(self) -> Branches:
        return Branches(self.form, self.inputs, self.target)

    @cached_property
    def keys(self) -> Keys:
        return choose_keys(self.form.trees, self.inputs)

    @cached_property
    def table(self) -> Table:
        return pack(self.form.trees, self.inputs, always_pooled=not self.target.compiled)

    @cached_property
    def value_ranges(self) -> list[range]:
        """Where each output's probabilities, or its one number, lie among those of all."""
        counts = (len(output.labels) if self.model.task is Task.CLASSIFY else 1 for output in self.model.outputs)
        return [range(*ends) for ends in pairwise(accumulate(counts, initial=0))]

    @property
    def stops_early(self) -> bool:
        """Whether the code checks for a winner before the last tree. The table layout checks after each tree."""
        first_stop = self.form.first_stop
        return bool(first_stop and (first_stop < len(self.form.trees) or self.target.layout == "table"))

    @property
    def summary(self) -> str:
        model, trees = self.model, self.model.trees
        count = "" if len(trees) == 1 else f"{len(trees):,} trees, "
        leaves = "1 leaf" if model.n_leaves == 1 else f"{model.n_leaves:,} leaves"
        return f"{model.kind}, {count}{leaves}, depth {max(tree.depth for tree in trees)}"

    @property
    def layout_in_words(self) -> str:
        return "a packed table" if self.target.layout == "table" else "nested if/else"

    @property
    def values_in_words(self) -> str:
        return {Task.CLASSIFY: "probabilities", Task.DETECT: "anomaly score", Task.REGRESS: "numbers"}[self.model.task]


def lower(pruned: Model, model_id: str, target: Target) -> Program:
    return Program(model_id, pruned, target, Inputs(pruned), lower_scoring(pruned, target))
