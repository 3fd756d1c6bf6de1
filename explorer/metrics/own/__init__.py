"""Users' own measures: calling them, their catalogue entries, and the forms in which they are given."""
