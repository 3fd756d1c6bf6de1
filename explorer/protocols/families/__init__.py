"""Each family's protocols, and how it reads a pair."""
