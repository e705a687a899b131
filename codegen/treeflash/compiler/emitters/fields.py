"""The fields of a packed node as expressions, which are the same in C and Python except for casts."""

from collections.abc import Callable

from treeflash.compiler.lowering.packing import Piece


def field(pieces: list[Piece], byte: Callable[[int], str], cast: Callable[[int], str] = lambda up: "") -> str:
    """`byte` reads one of the node's bytes. `cast` goes before a byte that moves up by so many bits."""
    terms = []
    for piece in pieces:
        term = byte(piece.byte)
        if piece.mask:
            term = f"({term} & {piece.mask:#04x})" if len(pieces) > 1 or piece.down else f"{term} & {piece.mask:#04x}"
        if piece.down:
            term = f"({term} >> {piece.down})" if piece.up else f"{term} >> {piece.down}"
        terms.append(f"{cast(piece.up)}{term} << {piece.up}" if piece.up else term)
    return " | ".join(terms)
