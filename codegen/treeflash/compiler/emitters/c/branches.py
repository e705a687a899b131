"""Nested if/else in C."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property

from treeflash.compiler.emitters.c.spelling import Spelling
from treeflash.compiler.emitters.literals import c_comment, c_float
from treeflash.compiler.emitters.naming import private_constant, rank_constants, unreadable_name
from treeflash.compiler.lowering import Program
from treeflash.compiler.lowering.branches import Ask, Call, Comparison, Else, End, Function, Leaf, Line, Question


class BranchWriter:
    def __init__(self, program: Program, spelling: Spelling) -> None:
        self._program, self._c = program, spelling
        self._condition = cache(self._spell_question)

    @cached_property
    def ranks(self) -> dict[tuple[int, int], str]:
        """The constants that the questions name, by column and rank."""
        questions = (each for each in self._program.branches.questions if each.test == "is_category")
        asked = {(question.categorical.column, question.ranks[0]) for question in questions}
        names = rank_constants(self._program.inputs)
        return {key: private_constant(self._program.model, name) for key, name in names.items() if key in asked}

    def body(
        self, function: Function, leaf: Callable[[int], str], returns: bool, parameter: str | None
    ) -> Iterator[str]:
        """`leaf` spells what a leaf returns, or does. `parameter` is the function's second."""
        lines, leaf, start = function.lines, cache(leaf), "return " * returns
        if len(lines) == 1:
            yield "    (void)x;"
        if parameter and returns and not any(isinstance(each, Call) or _is_settled(each) for each in lines):
            yield f"    (void){parameter};"
        for line in lines:
            comment = ""
            match line:
                case Ask():
                    condition, comment = self._condition(line.question)
                    code = f"{'} else ' * line.follows}if ({f'{parameter} || ' * line.settled}{condition}) {{"
                case Leaf():
                    code = f"{start}{leaf(line.number)};"
                    wording = self._program.form.wording(function.tree, line.number)
                    ending = wording.upper().removeprefix("CLASS ")
                    comment = "" if any(f"_{ending}{end}" in code for end in ",;]") else wording
                case Call():
                    code = f"{start}{line.function}({', '.join(filter(None, ['x', parameter]))});"
                case Else():
                    code = "} else {"
                case End():
                    code = "}"
            yield "    " * (line.depth + 1) + (f"{code} /* {c_comment(comment)} */" if comment else code)

    def _spell_question(self, question: Question) -> tuple[str, str]:
        """And its comment."""
        if isinstance(question, Comparison):
            limit = "" if question.test == "is_missing" else f", {c_float(question.threshold)}"
            name = self._program.model.features[question.column].name
            return f"{question.test}(x, {self._c.features[question.column]}{limit})", unreadable_name(name)
        categorical, ranks = question.categorical, question.ranks
        if question.test == "is_category":
            rank = self.ranks[categorical.column, ranks[0]]
            return f"is_category(x, {self._c.slot(categorical)}, {rank})", unreadable_name(question.wording)
        offset = self._program.branches.sets.offset(categorical, ranks)
        return f"is_in_set(x, {self._c.slot(categorical)}, {offset})", question.wording


def _is_settled(line: Line) -> bool:
    return isinstance(line, Ask) and line.settled
