"""The IR as C or MicroPython. The emitters only spell what lowering has decided."""

from treeflash.compiler.emitters import c, micropython
from treeflash.compiler.emitters.generated import Generated, MemoryBudget
from treeflash.compiler.ir import Model
from treeflash.compiler.lowering import Target, lower, prune
from treeflash.support.errors import TreeflashError

__all__ = ["Generated", "Room", "emit", "least_bytes"]

_LANGUAGES = {"c": c, "micropython": micropython}
_LAYOUTS = ("auto", "branches", "table")


def emit(model: Model, lang: str, layout: str, room: MemoryBudget) -> Generated:
    if lang not in _LANGUAGES:
        raise TreeflashError(f"There is no language {lang!r}. Choose one of: {', '.join(_LANGUAGES)}.")
    if layout not in _LAYOUTS:
        raise TreeflashError(f"There is no layout {layout!r}. Choose one of: {', '.join(_LAYOUTS)}.")
    if model.window and lang != "c":
        raise TreeflashError("A model of windows cannot be written as MicroPython. Use C.")
    language, pruned, reason = _LANGUAGES[lang], prune(model), ""
    if layout == "auto":
        obstacle = language.obstacle_to_branches(pruned, room)
        layout, reason = ("table", obstacle) if obstacle else ("branches", "nested if/else is safe at this size")
    program = lower(pruned, model.id, Target(layout, language.COMPILED))
    return Generated(language.files(program), layout, reason, language.warning(program))


def least_bytes(model: Model) -> int:
    """The flash that the trees take in the smallest layout."""
    return lower(prune(model), model.id, Target("table", compiled=True)).table.size
