"""From a table to a fitted scikit-learn model, and how good it is."""
