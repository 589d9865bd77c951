"""Pictures of results. Matplotlib is loaded only when one is drawn."""

from bestguess.plots.canvas import check_path
from bestguess.plots.kinds import KINDS, plot
from bestguess.plots.risk import risk_curves

__all__ = ["KINDS", "check_path", "plot", "risk_curves"]
