"""The command line. It mirrors Python: each command's options are its function's keywords."""

from bestguess.cli.program import main

__all__ = ["main"]
