"""Choosing data: where it comes from, dropped files, and the drawer that offers both."""
