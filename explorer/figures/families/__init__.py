"""Each family's panels. A module has `PANELS`, from a name to what draws it, and `DEFAULT`, those of a figure."""
