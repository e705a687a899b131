"""Talking to a running board: its port, the protocol, monitoring and recording."""
