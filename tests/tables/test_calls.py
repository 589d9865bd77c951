import numpy as np

from bestguess import estimate, priors, shrink
from bestguess.tables.calls import written_call


def test_a_short_call_can_be_run_as_written():
    keywords = {"se": [1, 2.5], "prior": priors.Student(3, 0, 2), "within": None}
    text = written_call(shrink.means, [np.array([0.1, 7.0])], keywords)
    again = eval(text, {"shrink": shrink, "priors": priors})
    assert again.point().tolist() == shrink.means([0.1, 7.0], **keywords).point().tolist()


def test_tables_and_long_arrays_go_by_the_name_of_their_parameter():
    text = written_call(estimate.sd, ["assay"], {"by": list(range(99)), "data": {"assay": [1]}})
    assert text == "estimate.sd('assay', by=by, data=data)"
