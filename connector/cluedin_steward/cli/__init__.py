"""The command line. Each command parses its arguments, calls the library and prints the result."""

from cluedin_steward.cli.entry import main

__all__ = ["main"]
