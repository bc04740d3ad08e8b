"""Rebuilds the shipped scoring model. `python -m training --help` says how."""
