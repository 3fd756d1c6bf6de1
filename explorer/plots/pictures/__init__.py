"""Each family's small pictures of a case."""
