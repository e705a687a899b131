"""Choosing a model's size by cross-validation."""
