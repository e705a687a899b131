"""From tables to features and targets, and the columns that are left out."""
