"""The paragraph for a paper's methods section. The module named for a family words what is its own."""
