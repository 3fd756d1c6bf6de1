"""What the families share: checks of arguments, compiling, assignment and overlaps."""
