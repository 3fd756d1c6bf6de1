"""Scoring one map against many ground truths, as MM3 does."""
