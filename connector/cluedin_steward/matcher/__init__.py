"""Finds a table's groups of duplicates, and the pairs that a steward should review."""
