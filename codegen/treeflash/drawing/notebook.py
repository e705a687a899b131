"""What a notebook shows for a model: HTML that folds without scripts and is styled only inline."""

from typing import Any

from treeflash.compiler import ir
from treeflash.drawing.colours import NEUTRAL, class_colour
from treeflash.drawing.outline import Entry, outline
from treeflash.drawing.summary import purpose, shape, some_of
from treeflash.drawing.wording import left_to_right
from treeflash.support.rendering import render

_MOST_SPLITS = 63
_OPEN_LEVELS = 3
_MOST_NAMES = 12


def notebook_html(model: ir.Model) -> str:
    """A summary and the top of the first tree."""
    tree = model.trees[0]
    entries = list(outline(model, tree, _MOST_SPLITS))
    next_depths = [*(entry.depth for entry in entries[1:]), 0]
    class_names = model.outputs[0].class_names
    return render(
        "report/notebook.html.j2",
        model=model,
        purpose=purpose(model),
        shape=shape(model),
        features=some_of([feature.name for feature in model.features], _MOST_NAMES),
        classes=[(name, class_colour(position)) for position, name in enumerate(class_names[:_MOST_NAMES])],
        more_classes=max(0, len(class_names) - _MOST_NAMES),
        lines=[_line(entry, next_depth) for entry, next_depth in zip(entries, next_depths, strict=True)],
        is_cut=len(entries) < len(tree),
    )


def _line(entry: Entry, next_depth: int) -> dict[str, Any]:
    position = entry.caption.position
    return {
        "entry": entry,
        "question": entry.question and left_to_right(entry.question),
        "side": "" if entry.parent is None else "yes" if entry.is_yes else "no",
        "colour": NEUTRAL if position is None else class_colour(position),
        "is_open": entry.depth < _OPEN_LEVELS,
        "closes": max(0, entry.depth - next_depth),
    }
