"""Boards, their pins, and the sensors that can be wired to them."""
