"""Matching with no rules. docs/scoring.md describes the parts, and fitted.py joins them."""
