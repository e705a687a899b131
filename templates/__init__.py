"""Jinja2 templates. They lay out text and decide nothing."""
