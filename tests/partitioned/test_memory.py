"""Rows are freed as soon as a task ends, without waiting for the garbage collector."""

import gc

from bestguess import partitioned, shrink
from bestguess.models.likelihood import Likelihood


def test_no_cycle_of_references_holds_the_rows(simulated, in_parts):
    def loaded():
        return sum(each.size for each in gc.get_objects() if type(each) in kinds)

    kinds = Likelihood.__subclasses__()
    parts = in_parts(simulated(3000), range(0, 3000, 500))
    gc.collect()
    gc.disable()
    try:
        before = loaded()
        partitioned.run(shrink.means, parts, None, values="beta", se="se")
        assert loaded() - before < 500
    finally:
        gc.enable()
