"""A model's trees as text and pictures for people. It knows only the IR."""

from treeflash.drawing.rules import rules_text

__all__ = ["rules_text"]
