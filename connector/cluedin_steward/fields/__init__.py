"""Turns a table's columns into fields whose values can be compared."""
