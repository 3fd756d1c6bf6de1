"""Grey maps and binary masks against a binary ground truth."""
