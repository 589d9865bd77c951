import numpy as np
import pytest
from scipy import integrate, stats

from bestguess import InputError, estimate, priors, shrink

UNIT = priors.Normal(0, 1)


def test_one_measurement_under_a_unit_prior():
    result = shrink.means(1, se=1, prior=UNIT)
    choice = result.decide(0)
    assert choice.probability == pytest.approx(0.76025, abs=5e-6)
    assert result.decide(1).probability == pytest.approx(0.23975, abs=5e-6)
    assert choice.loss_if_act == pytest.approx(0.09982, abs=5e-6)
    assert choice.loss_if_not == pytest.approx(0.59982, abs=5e-6)
    assert choice.act is True
    assert result.decide(0, cost_wrong=6.1).act is False


def test_far_in_the_tail():
    result = shrink.means(15, se=1, prior=UNIT)
    assert result.decide(0, lower_is_better=True).probability == pytest.approx(1.388e-26, 1e-3, 0)
    tail = integrate.quad(stats.norm(7.5, 0.5**0.5).cdf, -3, 0, epsabs=0)[0]
    assert result.decide(0).loss_if_act == pytest.approx(tail, rel=1e-8, abs=0)


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_a_truth_on_the_threshold_does_not_beat_it(lower_is_better):
    prior = priors.Discrete([-1, 0, 1], [0.25, 0.5, 0.25])
    choice = shrink.means(0, se=np.inf, prior=prior).decide(
        0, cost_missed=2, cost_by="mistake", lower_is_better=lower_is_better
    )
    assert (choice.probability, choice.loss_if_act, choice.loss_if_not) == (0.25, 0.75, 0.5)


def test_a_threshold_for_each_row():
    result = shrink.means([1, 1], se=1, prior=UNIT)
    assert result.decide([0, 1]).act.tolist() == [True, False]


def test_a_tail_with_no_mean_has_an_infinite_loss():
    choice = estimate.variance([10.1, 10.3]).decide(1)
    assert choice.loss_if_not == np.inf
    assert 0 < choice.loss_if_act < 1
    assert "infinite" in estimate.variance([10.1, 10.3]).table(threshold=1, decide=True)["note"][0]


@pytest.mark.parametrize(
    "options", [{"cost_wrong": 0}, {"cost_missed": -1}, {"cost_by": "size"}, {"cost_wrong": "2"}]
)
def test_bad_costs_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        shrink.means(1, se=1, prior=UNIT).decide(0, **options)
