"""Any array gives a finite result or a clear error, from every public function."""

import os
import traceback

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import mutuality as mu
from mutuality import sklearn
from mutuality.estimators import BY_NAME, KSG

EXAMPLES = int(os.environ.get("EXTREME_EXAMPLES", "25"))
TYPES = ["f8", ">f8", "f4", "f2", "g", "i1", "i8", "u8", "?", "M8[ns]", "m8[D]", "U1", "c16"]
ODD = [0.0, -0.0, np.nan, np.inf, 5e-324, 1e-300, 1e-17, 1e17, 1e99, 1e200, -1.7e308, 1.7e308]


@st.composite
def columns(draw, n):
    """Arbitrary cells, or a plausible shape in odd units with a few odd values."""
    width = draw(st.sampled_from([(), (), (), (1,), (2,), (3,), (0,)] + [()] * 5))
    if draw(st.integers(4, 8)) == 8:
        return draw(arrays.arrays(draw(st.sampled_from(TYPES)), (n, *width)))
    shared = np.random.default_rng(0).normal(size=n).reshape(n, *[1] * len(width))
    noise = np.random.default_rng(draw(st.integers(1, 99))).normal(size=(n, *width))
    values = shared * draw(st.sampled_from([1, 0])) + noise * draw(st.sampled_from([1, 1e-9, 0]))
    shapes = [np.positive, np.round, np.sign, np.square, lambda u: u.cumsum(axis=0), np.spacing]
    shapes += [lambda u: u.clip(1), lambda u: np.exp(30 * u), lambda u: u + 1e15]
    with np.errstate(all="ignore"):
        values = draw(st.sampled_from(shapes))(values) * draw(
            st.sampled_from([1, 1, 1e-200, 1e150])
        )
    for odd in draw(st.lists(st.sampled_from(ODD), max_size=2)) if values.size else ():
        values.flat[draw(st.integers(0, values.size - 1))] = odd
    return values[::-1] if draw(st.booleans()) else values


def as_table(*parts):
    cells = [column for part in parts for column in np.atleast_2d(part.T)]
    return {f"c{place}": column for place, column in enumerate(cells)}


def estimate(result):
    low, high = result.interval()
    assert low <= high
    assert np.count_nonzero(np.isfinite(result.local)) == result.n
    return [result.value, result.stderr, low]


def difference(result):
    assert np.count_nonzero(np.isfinite(result.local)) == result.n
    return [result.value, result.stderr]


def cells(result):
    is_explained = result.reasons.astype(bool)
    if getattr(result, "is_square", False):
        is_explained |= np.eye(len(result.rows), dtype=bool)
    tests = [] if result.pvalues is None else [result.pvalues[~is_explained]]
    return np.concatenate([result.values[~is_explained], result.stderr[~is_explained], *tests])


def scan(result):
    return [*cells(result), result.threshold if result.estimator != "auto" else 0]


def mapped(result):
    is_measured = result.n > 0
    return np.concatenate([u[is_measured] for u in (result.values, result.stderr, result.pvalues)])


def outcome(result):
    return [result.pvalue, result.statistic, *result.null_distribution]


CALLS = {
    "mutual_info": lambda x, y, z, e: estimate(mu.mutual_info(x, y, estimator=e)),
    "conditional": lambda x, y, z, e: estimate(mu.mutual_info(x, y, given=z, estimator=e)),
    "entropy": lambda x, y, z, e: estimate(mu.entropy(x, estimator=e)),
    "total_correlation": lambda x, y, z, e: estimate(
        mu.total_correlation(as_table(x, y), estimator=e)
    ),
    "divergence": lambda x, y, z, e: estimate(mu.divergence(x, y)),
    "test": lambda x, y, z, e: outcome(mu.independence_test(x, y, n_resamples=5, estimator=e)),
    "conditional test": lambda x, y, z, e: outcome(
        mu.independence_test(x, y, given=z, n_resamples=5, estimator=e)
    ),
    "pairwise": lambda x, y, z, e: cells(mu.pairwise(as_table(x, y), estimator=e)),
    "rank_features": lambda x, y, z, e: cells(mu.rank_features(x, y, test=True, estimator=e)),
    "select_features": lambda x, y, z, e: (
        mu.select_features(as_table(x, z), y, 2, estimator=e).gains
    ),
    "lagged_mutual_info": lambda x, y, z, e: scan(
        mu.lagged_mutual_info(x, y, lags=[0, 2], estimator=e)
    ),
    "transfer_entropy": lambda x, y, z, e: estimate(mu.transfer_entropy(x, y, estimator=e)),
    "storage": lambda x, y, z, e: estimate(
        mu.active_information_storage(x, history=2, estimator=e)
    ),
    "network": lambda x, y, z, e: cells(mu.pairwise_transfer_entropy(as_table(x, y), estimator=e)),
    "map": lambda x, y, z, e: mapped(
        mu.information_map(x, y, test=True, n_resamples=5, estimator=e)
    ),
    "conditional map": lambda x, y, z, e: mapped(
        mu.information_map(x, y, given=z, test=True, n_resamples=5, correction="fdr", exact=False)
    ),
    "map of groups": lambda x, y, z, e: mapped(
        mu.information_map(
            x, y, groups=np.arange(len(y)) // 7, test=True, n_resamples=5, exact=False
        )
    ),
    "by time": lambda x, y, z, e: mapped(
        mu.transfer_entropy(
            x, y, groups=np.arange(len(y)) // 3, by_time=True, test=True, n_resamples=5, estimator=e
        )
    ),
    "interaction": lambda x, y, z, e: difference(mu.interaction_information(x, y, z, estimator=e)),
    "o_information": lambda x, y, z, e: difference(
        mu.o_information(as_table(x, y, z), estimator=e)
    ),
    "scikit-learn": lambda x, y, z, e: sklearn.mutual_info_regression(np.atleast_2d(x.T).T, y),
}
ESTIMATORS = [*["auto"] * 4, *BY_NAME, KSG(k=1, scale="none"), KSG(variant=2, scale="rank")]


def is_deliberate(error):
    """Whether a `raise` of ours made it, and not NumPy or Python tripping over the data."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return "mutuality" in place.filename and place.line.startswith("raise ")


@pytest.mark.filterwarnings("ignore:.*it scores 0")
@pytest.mark.parametrize("call", CALLS)
def test_a_result_or_a_clear_error(call):
    answered = []

    @settings(
        max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
    )
    @given(
        st.data(), st.sampled_from([40, 17, 0, 1, 3, 6, 33, 100, 450]), st.sampled_from(ESTIMATORS)
    )
    def check(data, n, estimator):
        x, y, z = (data.draw(columns(n)) for _ in "xyz")
        try:
            numbers = CALLS[call](x, y, z, estimator)
        except (ValueError, TypeError) as error:
            if not is_deliberate(error):
                raise
        else:
            assert np.isfinite(numbers).all()
            answered.append(len(numbers) > 0)

    check()
    assert any(answered), "refusing everything is no pass"
