"""From a file to its header and its rows of text."""
