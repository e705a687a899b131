"""Nested if/else in Python."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property

from treeflash.compiler.emitters import naming
from treeflash.compiler.emitters.literals import python_comment
from treeflash.compiler.emitters.micropython.values import key, sequence
from treeflash.compiler.lowering import Program
from treeflash.compiler.lowering.branches import Call, Comparison, Condition, Else, End, Function, If, Leaf, Membership
from treeflash.compiler.lowering.inputs import Categorical

_CONDITION_WIDTH = 56


class BranchWriter:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.features = naming.feature_constants(program.model)
        self.categories = naming.categories(program.model)
        self._ranks = naming.rank_constants(program.inputs)
        self._condition = cache(self._format_condition)

    @cached_property
    def constants(self) -> dict[str, int]:
        """The features and the ranks that the conditions use."""
        conditions = self._program.branches.conditions
        columns = {each.column if isinstance(each, Comparison) else each.categorical.column for each in conditions}
        ranks = {(q.categorical.column, rank) for q in conditions if isinstance(q, Membership) for rank in q.ranks}
        named_ranks = {f"_{self._ranks[column, rank]}": rank for column, rank in sorted(ranks)}
        return {self.features[column]: column for column in sorted(columns)} | named_ranks

    @cached_property
    def thresholds(self) -> list[float]:
        conditions = self._program.branches.conditions
        return sorted(
            {each.threshold for each in conditions if isinstance(each, Comparison) and each.test != "is_missing"}
        )

    def body(self, function: Function, leaf: Callable[[int], str], commented: bool) -> Iterator[str]:
        """`leaf` writes what a leaf returns."""
        leaf = cache(leaf)
        for line in function.lines:
            match line:
                case If():
                    condition, comment = self._condition(line.condition)
                    code = f"{'elif' if line.is_else_if else 'if'} {condition}:"
                case Leaf():
                    answer, text = leaf(line.number), self._program.form.description(function.tree, line.number)
                    code, comment = f"return {answer}", text if commented and answer.strip('"') != text else ""
                case Call():
                    code, comment = f"return _{line.function}", ""
                case Else():
                    code, comment = "else:", ""
                case End():
                    continue
            indent = "    " * (line.depth + 1)
            yield indent + code.replace("\n", f"\n{indent}") + (f"  # {python_comment(comment)}" if comment else "")

    def _format_condition(self, condition: Condition) -> tuple[str, str]:
        """The condition's code, and its comment."""
        if isinstance(condition, Membership):
            ranks = [f"_{self._ranks[condition.categorical.column, rank]}" for rank in condition.ranks]
            test = (
                f"== {ranks[0]}" if condition.test == "is_category" else f"in {sequence(ranks, room=_CONDITION_WIDTH)}"
            )
            return f"x[{self._slot(condition.categorical)}] {test}", naming.unreadable_name(condition.description)
        reading = f"x[{self.features[condition.column]}]"
        name = naming.unreadable_name(self._program.model.features[condition.column].name)
        if condition.test == "is_missing":
            return f"isnan({reading})", name
        return f"{reading} {'<=' if condition.test == 'at_most' else '>'} LIMIT[{key(condition.threshold)}]", name

    def _slot(self, categorical: Categorical) -> str:
        return self.features[categorical.column] if categorical.slot == categorical.column else str(categorical.slot)
