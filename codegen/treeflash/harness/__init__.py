"""Runs the same rows through the estimator and through the generated code, and compares the answers."""

from treeflash.harness.results.result import Mismatch, Result, TargetResult
from treeflash.harness.verifying import verify

__all__ = ["Mismatch", "Result", "TargetResult", "verify"]
