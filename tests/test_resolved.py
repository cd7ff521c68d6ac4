"""Transfer entropy resolved in time."""

import numpy as np
import pytest

import mutuality as mu

FIXED = {"by_time": True, "source_history": 1, "target_history": 1}


@pytest.fixture
def trials(rng):
    """With a shared response, and a link at lag 2 into steps 8 to 11."""
    source, target = rng.normal(size=(2, 150, 16))
    target[:, 8:12] += source[:, 6:10]
    response = 4 * np.sin(np.arange(16))
    return source + response, target + response


def test_a_passing_link_is_found_at_its_time_and_in_its_direction(trials):
    source, target = map(list, trials)
    found = mu.transfer_entropy(source, target, lag=2, by_time=True, test=True, n_resamples=99)
    assert np.isnan(found.values[:2]).all()
    assert found.values[8:12].mean() == pytest.approx(np.log(2) / 2, abs=0.07)
    assert (found.pvalues[8:12] == 0.01).all()
    assert not (found.pvalues[:7] <= 0.05).any()
    back = mu.transfer_entropy(target, source, estimator="gaussian", test=True, **FIXED)
    assert np.nanmin(back.pvalues) > 0.05


def test_a_step_is_the_conditional_information_across_trials(trials):
    source, target = trials
    keywords = {"lag": 2, "estimator": "gaussian", "detrend": False}
    found = mu.transfer_entropy(list(source), list(target), **keywords, **FIXED)
    single = mu.mutual_info(source[:, 7], target[:, 9], given=target[:, 8], estimator="gaussian")
    assert (found.values[9], found.stderr[9]) == pytest.approx((single.value, single.stderr))


def test_trials_may_have_gaps_and_unequal_lengths(trials):
    trials[0][:20, 4] = np.nan
    source, target = ([one[: 16 - 3 * (i > 4)] for i, one in enumerate(side)] for side in trials)
    found = mu.transfer_entropy(source, target, estimator="gaussian", test=True, **FIXED)
    assert found.n.tolist() == [0, 150, 150, 150, 150, 130, *[150] * 7, 0, 0, 0]


def test_one_series_is_refused(rng):
    with pytest.raises(ValueError, match="needs at least 10, not 1"):
        mu.transfer_entropy(*rng.normal(size=(2, 200)), **FIXED)
