"""Layouts of folders, and pairing their files."""
