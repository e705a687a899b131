"""From text to rules: gives each name its feature, category or class."""

from collections.abc import Iterable

from treeflash.rules.lines import Mistake, Name
from treeflash.rules.model import Answer, Feature, Label, Question, Rules
from treeflash.rules.syntax import If, Text, Then, read_text
from treeflash.rules.words import alike

_LARGEST_CLASS = 2**31 - 1  # the generated C returns a whole label as an int32_t


class _Names:
    """Numbers the names as they come. One without quotes may be spelled in another case."""

    def __init__(self, listed: list[Name] | None, what: str, as_numbers: bool = False) -> None:
        self.labels: list[Label] = []
        self.is_closed, self._what, self._as_numbers = False, what, as_numbers
        self._exact: dict[Label, int] = {}
        self._alike: dict[str, int] = {}
        for count, name in enumerate(listed or ()):
            if self.position(name) < count:
                raise Mistake(name.line, f"{name} is listed twice. Remove one.")
        self.is_closed = bool(listed)

    def position(self, name: Name) -> int:
        label = _whole(name.number()) if self._as_numbers else name.text
        found = self._exact.get(label, None if name.is_quoted else self._alike.get(alike(name.text)))
        if found is not None:
            return found
        if self.is_closed:
            raise Mistake(name.line, f"{name} is not among the listed {self._what}. Correct it, or add it to the list.")
        self._exact[label] = len(self.labels)
        self._alike.setdefault(alike(name.text), len(self.labels))
        self.labels.append(label)
        return len(self.labels) - 1

    def label(self, name: Name) -> Label:
        return self.labels[self.position(name)]


def parse(content: str) -> Rules:
    text = read_text(content)
    names = _Names(text.lists.get("features"), "features")
    asked: dict[int, list[If]] = {}
    for step in text.steps:
        if isinstance(step, If):
            asked.setdefault(names.position(step.feature), []).append(step)
    gaps = {names.position(name) for name in text.lists.get("gaps", ())}
    listed = {names.position(name): categories for name, categories in text.lists_of.get("categories", ())}
    known = {names.position(name): categories for name, categories in text.lists_of.get("known", ())}
    codes = {names.position(name): code.reading() for name, (code,) in text.lists_of.get("codes", ())}
    ignored = {names.position(name): name for name in text.lists.get("ignored", ())}
    for at in ignored.keys() & {*asked, *listed, *known, *codes}:
        raise Mistake(ignored[at].line, f"{ignored[at]} is ignored here, but another line uses it. Remove one of them.")
    if not names.labels:
        raise Mistake(_line(text.steps[0]), "these rules ask nothing. Add an `if`, or a first line `features: a, b`.")

    categories = [_categories(asked.get(at, []), (known | listed).get(at)) for at in range(len(names.labels))]
    for at in known.keys() - listed.keys():
        categories[at].is_closed = False
    classes = _classes(text)
    steps: list[Question | Answer] = []
    for step in text.steps:
        if isinstance(step, Then):
            steps.append(Answer(_line(step), classes.label(step.answer) if classes else step.answer.number()))
            continue
        at = names.position(step.feature)
        operand = step.operands[0].reading() if _compares(step) else tuple(map(categories[at].label, step.operands))
        steps.append(Question(_line(step), at, step.sign, operand, step.if_missing, step.no))
    for name, _ in text.lists_of.get("codes", ()):
        if categories[names.position(name)].labels:
            raise Mistake(name.line, f"{name} has categories, so it takes no missing code. Remove this line.")
    implied = {*codes, *(at for at, questions in asked.items() if any(each.covers_missing for each in questions))}
    _refuse_uncovered_gaps(text.steps, names, implied - gaps)
    features = [
        Feature(str(name), tuple(own.labels), own.is_closed, at in gaps or at in implied, codes.get(at), at in ignored)
        for at, (name, own) in enumerate(zip(names.labels, categories, strict=True))
    ]
    return Rules(
        features, steps, [] if classes is None else classes.labels if classes.is_closed else sorted(classes.labels)
    )


def _refuse_uncovered_gaps(steps: list[If | Then], names: _Names, features: set[int]) -> None:
    """Generated code takes or refuses a missing reading before it asks anything, so no one path can be invalid."""
    present = {0: 0}  # for each step to come, a bit for each feature that cannot be missing there
    for at, step in enumerate(steps):
        known = present.pop(at)
        if isinstance(step, Then):
            continue
        feature = names.position(step.feature)
        bit = 1 << feature if feature in features else 0
        if bit & ~known and not step.covers_missing:
            raise Mistake(
                _line(step),
                f"{step.feature} can be missing here, and this question does not cover that. Add `or missing` for a "
                f"yes, or a first line `may be missing: {step.feature.text}` for a no.",
            )
        with_gaps, without = (at + 1, step.no) if step.if_missing else (step.no, at + 1)
        present[with_gaps], present[without] = known, known | bit


def _categories(questions: list[If], listed: list[Name] | None) -> _Names:
    names = [
        *(listed or ()),
        *(name for question in questions if not _compares(question) for name in question.operands),
    ]
    if names and (compared := next(filter(_compares, questions), None)):
        raise Mistake(
            _line(compared),
            f"{compared.feature} is compared with {compared.sign} here, and has categories on line {names[0].line}. "
            "Ask about it in one way.",
        )
    as_numbers = _are_numbers(names)
    for name in names if as_numbers else ():
        name.reading()
    return _Names(listed, "categories", as_numbers)


def _classes(text: Text) -> _Names | None:
    """None if the answers are amounts: numbers, of which some have a fraction."""
    ends = [step for step in text.steps if isinstance(step, Then)]
    listed = text.lists.get("classes")
    names = [*(listed or ()), *(end.answer for end in ends)]
    are_numbers = _are_numbers(names)
    are_whole = are_numbers and all(name.text.lstrip("-+−").isdigit() for name in names)
    if are_numbers and not (are_whole or listed or any(end.is_class for end in ends)):
        return None
    return _Names(listed, "classes", are_whole and all(abs(name.number()) < _LARGEST_CLASS for name in names))


def _compares(question: If) -> bool:
    return not question.sign.startswith("is")


def _are_numbers(names: Iterable[Name]) -> bool:
    return all(name.is_number for name in names)


def _whole(number: float) -> int | float:
    return int(number) if number.is_integer() else number


def _line(step: If | Then) -> int:
    return (step.feature if isinstance(step, If) else step.answer).line
