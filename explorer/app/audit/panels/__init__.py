"""Panels that several families use."""
