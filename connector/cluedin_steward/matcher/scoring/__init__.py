"""Matching with no rules. docs/scoring.md describes the parts; weighing.py and scored.py join them."""
