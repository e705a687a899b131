"""Nested if/else in Python."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property

from treeflash.compiler.emitters import naming
from treeflash.compiler.emitters.literals import python_comment
from treeflash.compiler.emitters.micropython.values import key, sequence
from treeflash.compiler.lowering import Program
from treeflash.compiler.lowering.branches import Ask, Call, Comparison, Else, End, Function, Leaf, Membership, Question
from treeflash.compiler.lowering.inputs import Categorical

_ROOM_IN_A_QUESTION = 56


class BranchWriter:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.features = naming.feature_constants(program.model)
        self.categories = naming.categories(program.model)
        self._ranks = naming.rank_constants(program.inputs)
        self._condition = cache(self._spell_question)

    @cached_property
    def constants(self) -> dict[str, int]:
        """The features and the ranks that the questions name."""
        questions = self._program.branches.questions
        columns = {each.column if isinstance(each, Comparison) else each.categorical.column for each in questions}
        ranks = {(q.categorical.column, rank) for q in questions if isinstance(q, Membership) for rank in q.ranks}
        named_ranks = {f"_{self._ranks[column, rank]}": rank for column, rank in sorted(ranks)}
        return {self.features[column]: column for column in sorted(columns)} | named_ranks

    @cached_property
    def thresholds(self) -> list[float]:
        questions = self._program.branches.questions
        return sorted(
            {each.threshold for each in questions if isinstance(each, Comparison) and each.test != "is_missing"}
        )

    def body(self, function: Function, leaf: Callable[[int], str], commented: bool) -> Iterator[str]:
        """`leaf` spells what a leaf returns."""
        leaf = cache(leaf)
        for line in function.lines:
            match line:
                case Ask():
                    condition, comment = self._condition(line.question)
                    code = f"{'elif' if line.follows else 'if'} {condition}:"
                case Leaf():
                    answer, wording = leaf(line.number), self._program.form.wording(function.tree, line.number)
                    code, comment = f"return {answer}", wording if commented and answer.strip('"') != wording else ""
                case Call():
                    code, comment = f"return _{line.function}", ""
                case Else():
                    code, comment = "else:", ""
                case End():
                    continue
            indent = "    " * (line.depth + 1)
            yield indent + code.replace("\n", f"\n{indent}") + (f"  # {python_comment(comment)}" if comment else "")

    def _spell_question(self, question: Question) -> tuple[str, str]:
        """And its comment."""
        if isinstance(question, Membership):
            ranks = [f"_{self._ranks[question.categorical.column, rank]}" for rank in question.ranks]
            test = (
                f"== {ranks[0]}"
                if question.test == "is_category"
                else f"in {sequence(ranks, room=_ROOM_IN_A_QUESTION)}"
            )
            return f"x[{self._slot(question.categorical)}] {test}", naming.unreadable_name(question.wording)
        reading = f"x[{self.features[question.column]}]"
        name = naming.unreadable_name(self._program.model.features[question.column].name)
        if question.test == "is_missing":
            return f"isnan({reading})", name
        return f"{reading} {'<=' if question.test == 'at_most' else '>'} LIMIT[{key(question.threshold)}]", name

    def _slot(self, categorical: Categorical) -> str:
        return self.features[categorical.column] if categorical.slot == categorical.column else str(categorical.slot)
