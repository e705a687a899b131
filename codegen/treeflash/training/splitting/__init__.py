"""Which rows are for training, and which for the test and for each fold."""
