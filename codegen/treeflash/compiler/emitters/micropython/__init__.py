"""One module for MicroPython 1.20 and later, which CPython runs too."""

from treeflash.compiler.emitters.definitions import Definitions
from treeflash.compiler.emitters.generated import MemoryBudget
from treeflash.compiler.emitters.literals import python_comment, python_paragraph, python_string
from treeflash.compiler.emitters.micropython import values as spell
from treeflash.compiler.emitters.micropython.branches import BranchWriter
from treeflash.compiler.ir import Model
from treeflash.compiler.lowering import Program
from treeflash.support.rendering import render

COMPILED = False

# Bytes of heap that a 32-bit MicroPython needs while it compiles the source.
_HEAP_A_NODE = 130  # of nested if/else
_HEAP_A_BYTE = 2  # of data
_ESP32_HEAP = 160_000  # what is free on one with no PSRAM


def obstacle_to_branches(model: Model, room: MemoryBudget) -> str | None:
    if model.n_nodes * _HEAP_A_NODE > room.heap:
        return f"importing {model.n_nodes:,} nodes of nested if/else might take over {room.heap:,} bytes of heap"
    return None


def warning(program: Program) -> str:
    is_table = program.target.layout == "table"
    trees = _HEAP_A_BYTE * program.table.size if is_table else _HEAP_A_NODE * sum(map(len, program.form.trees))
    if (heap := trees + _HEAP_A_BYTE * program.form.size) <= _ESP32_HEAP:
        return ""
    return (
        f"Importing this module takes about {heap // 1000:,} KB of heap, and an ESP32 with no PSRAM has about "
        f"{_ESP32_HEAP // 1000} KB. Use {'' if is_table else '--layout table, '}--lang c, or a smaller model."
    )


def files(program: Program) -> dict[str, str]:
    model = program.model
    imports: dict[str, set[str]] = {}
    values = {
        "program": program,
        "model": model,
        "inputs": program.inputs,
        "form": program.form,
        "multi": len(model.outputs) > 1,
        "writer": BranchWriter(program),
        "spell": spell,
        "comment": python_comment,
        "paragraph": python_paragraph,
        "string": python_string,
    }
    definitions = Definitions(**values, imports=lambda module, name: imports.setdefault(module, set()).add(name))
    definitions.load("micropython/counts.j2")
    definitions.load("micropython/readings.j2", called="readings")
    definitions.load("micropython/api.j2", called="api")
    definitions.load("micropython/links.j2", called="links")
    definitions.load(f"micropython/layouts/{program.target.layout}.j2", called="layout")
    definitions.load(f"micropython/forms/{program.form.template}.j2")
    definitions.load("micropython/constants.j2")
    texts = definitions.starting_from("trees", "public")
    module = render("micropython/module.j2", definitions=texts, imports=imports, **values)
    return {f"{model.name}.py": module}
