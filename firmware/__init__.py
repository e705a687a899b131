"""The firmware sources that treeflash copies into a project."""
