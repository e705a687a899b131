"""The schema of a model's readings: learning it from a table, storing it, and checking rows against it."""
