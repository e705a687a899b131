"""A header and a source file in C99."""

from treeflash.compiler.emitters.c import arrays
from treeflash.compiler.emitters.c.branches import BranchWriter
from treeflash.compiler.emitters.c.spelling import Spelling
from treeflash.compiler.emitters.c.window import FrontEnd
from treeflash.compiler.emitters.definitions import Definitions
from treeflash.compiler.emitters.generated import MemoryBudget
from treeflash.compiler.emitters.literals import c_comment, c_float, c_paragraph, c_string
from treeflash.compiler.ir import Model
from treeflash.compiler.lowering import Program, Target, lower
from treeflash.support.rendering import render

COMPILED = True

_MOST_NODES = 50_000  # about a megabyte of code, where a table is a few arrays
_BYTES_A_NODE = 24  # the most that was measured, on an AVR, rounded up
_MEGA_FLASH = 240_000  # beside a sketch
_AVR_TABLES, _AVR_ARRAY = 60_000, 2**15  # bytes: all of the arrays stay under the first, and each under the second


def obstacle_to_branches(model: Model, room: MemoryBudget) -> str | None:
    nodes = f"{model.n_nodes:,} nodes of nested if/else"
    if model.n_nodes > _MOST_NODES:
        return f"{nodes} would be slow to compile"
    if room.flash is None and model.n_nodes * _BYTES_A_NODE > _MEGA_FLASH and _table_fits_an_avr(model):
        return f"{nodes} might not fit an Arduino Mega"
    if room.flash is not None and model.n_nodes * _BYTES_A_NODE > room.flash:
        return f"{nodes} might not fit in {room.flash:,} bytes of flash"
    return None


def _table_fits_an_avr(model: Model) -> bool:
    program = lower(model, "", Target("table", COMPILED))
    table, leaves = program.table, program.form.size
    return (
        table.size + leaves < _AVR_TABLES and max(len(table.nodes), table.size - len(table.nodes), leaves) < _AVR_ARRAY
    )


def warning(program: Program) -> str:
    return ""


def files(program: Program) -> dict[str, str]:
    model, spelling = program.model, Spelling(program)
    tables: dict[str, int] = {}
    values = {
        "c": spelling,
        "program": program,
        "model": model,
        "inputs": program.inputs,
        "form": program.form,
        "front": model.window and FrontEnd(model.window, model.name.upper()),
        "name": model.name,
        "NAME": model.name.upper(),
        "comment": c_comment,
        "paragraph": c_paragraph,
        "number": c_float,
        "string": c_string,
    }
    definitions = Definitions(**values, arrays=arrays, tables=tables, writer=BranchWriter(program, spelling))
    definitions.load("c/portability.j2", called="flash")
    definitions.load("c/readings.j2", called="readings")
    definitions.load("c/api.j2", called="api")
    definitions.load("c/links.j2", called="links")
    definitions.load("c/float64.j2")
    definitions.load(f"c/layouts/{program.target.layout}.j2", called="layout")
    definitions.load(f"c/forms/{program.form.template}.j2")
    texts = definitions.starting_from("trees", "public")
    if model.window:
        definitions.load("c/window.j2")
        texts = definitions.starting_from("push")
    large_tables = list(tables) if sum(tables.values()) >= _AVR_TABLES else []
    return {
        f"{model.name}.h": render("c/header.j2", **values),
        f"{model.name}.c": render(
            "c/source.j2", definitions=texts, large_tables=large_tables, avr_tables=_AVR_TABLES, **values
        ),
    }
