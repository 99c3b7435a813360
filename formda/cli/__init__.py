"""The command line: arguments to calls."""

from formda.cli.running import main

__all__ = ["main"]
