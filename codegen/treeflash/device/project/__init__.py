"""Firmware projects: planning one, writing it, and reading back the options that wrote it."""
