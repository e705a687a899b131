"""Comparing the code's answers with the estimator's, and reporting the result."""
