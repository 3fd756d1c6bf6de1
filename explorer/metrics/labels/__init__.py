"""Label maps and volumes."""
