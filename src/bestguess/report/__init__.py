"""One HTML file that tells a result to someone else."""

from bestguess.report.page import write

__all__ = ["write"]
