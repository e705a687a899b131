"""Boards, their sensors and firmware projects, and the protocol that a running firmware speaks."""
