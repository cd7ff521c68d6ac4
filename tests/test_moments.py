"""The default's first stage: its kernels beside slow twins, and what it promises in tables."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import mutuality as mu
from mutuality.kernels.lanes import LANES
from mutuality.kernels.moments.bins import MOST_BINS, cut, empty_binned
from mutuality.kernels.moments.functions import MOST_FUNCTIONS, empty_functions, make_functions
from mutuality.kernels.moments.shells import correlate, deviance
from mutuality.kernels.moments.tables import Memo, count_information, count_rows

FORMS = {
    "distinct": np.array,
    "rounded": lambda u: u.round(1),
    "few levels": np.round,
    "mostly zero": lambda u: (u - 0.5).clip(0),
    "atom in the middle": lambda u: np.where(np.abs(u) < 0.6, 0, u),
    "rare flag": lambda u: 1.0 * (u > np.quantile(u, 0.95)),
}
forms = pytest.mark.parametrize("form", FORMS)


def linked(rng, n, form, other_form="rounded"):
    x, noise = rng.normal(size=(2, n))
    return FORMS[form](x), FORMS[other_form](0.6 * x + 0.8 * noise)


def binned_of(*columns, kept=None, by_level=False):
    """One slot for each column."""
    n = len(columns[0])
    binned, other = empty_binned(len(columns), n), np.zeros(n, np.int32)
    if kept is not None:
        other[~kept] = -1
    for slot, column in enumerate(columns):
        order = column.argsort().astype(np.uint32)
        cut(order, column[order], other, np.bool_(by_level), binned, slot, np.empty(n, np.int64))
    return binned


def sizes_of(binned, slot):
    return binned.sizes[slot, : binned.bins[slot]]


def table_of(binned):
    table = np.full((MOST_BINS, MOST_BINS), -7, np.int32)  # as an earlier pair may leave it
    count_rows(binned, 0, 1, table)
    return table


def functions_of(binned, is_category=False):
    functions = empty_functions(len(binned.n), MOST_BINS)
    for slot in range(len(binned.n)):
        make_functions(sizes_of(binned, slot), is_category, functions, slot)
    return functions


def by_row(binned, functions, slot):
    """As (row, function)."""
    return functions.values[slot, binned.bin_of[slot], : functions.number[slot]]


def slow_bins(values):
    """About √n bins, narrower in the tails. Each edge moves to the nearest gap between levels."""
    n, (levels, codes) = len(values), np.unique(values, return_inverse=True)
    if len(levels) <= 10:
        return codes
    ends, count = np.append(0, np.bincount(codes).cumsum()), round(math.sqrt(n))
    shares = np.arange(1, count + 1) / count
    edges = n * (shares / 4 + 3 / 4 * (3 * shares**2 - 2 * shares**3))
    moved = np.unique([ends[np.abs(ends - edge).argmin()] for edge in edges])
    return moved[moved > 0].searchsorted(stats.rankdata(values, "max"))


def slow_functions(bins):
    """Normal scores, their squares and cosines of the midranks, made orthonormal over the rows."""
    ranks = (stats.rankdata(bins) - 0.5) / len(bins)
    scores, waves = stats.norm.ppf(ranks), np.cos(np.pi * np.outer(range(3, 9), ranks))
    basis = np.array([np.ones(len(bins)), scores, np.hypot(1, scores), *waves])[: bins.max() + 1]
    q, r = np.linalg.qr(basis.T)
    return (q * np.sign(r.diagonal()))[:, 1:] * math.sqrt(len(bins))


def slow_counts(x, y):
    """With ψ for log, less the mean over all shuffles, and stretched back to the entropy."""
    n, table = len(x), stats.contingency.crosstab(x, y).count
    of_x, of_y = table.sum(axis=1), table.sum(axis=0)

    def entropy(counts):
        return np.sum(counts * (special.digamma(n) - special.digamma(np.maximum(counts, 1)))) / n

    shuffled = sum(
        stats.hypergeom.pmf(count, n, a, b) * entropy(count)
        for a in of_x
        for b in of_y
        for count in range(1, min(a, b) + 1)
    )
    ceiling, chance = min(entropy(of_x), entropy(of_y)), entropy(of_x) + entropy(of_y) - shuffled
    return (shuffled - entropy(table)) * ceiling / (ceiling - chance)


@forms
@pytest.mark.parametrize("gaps", [0, 78])  # a prime number of rows, so no edge is midway
def test_bins(rng, form, gaps):
    values, kept = linked(rng, 709, form)[0], rng.permutation(709) >= gaps
    binned, expected = binned_of(values, kept=kept), slow_bins(values[kept])
    assert binned.n[0] == kept.sum()
    assert_array_equal(binned.bin_of[0, kept], expected)
    assert_array_equal(sizes_of(binned, 0), np.bincount(expected))


def test_too_many_levels_get_no_bins():
    levels = np.arange(1000.0)
    binned = binned_of(levels % MOST_BINS, levels % (MOST_BINS + 1), by_level=True)
    assert binned.bins.tolist() == [MOST_BINS, 0]


@forms
def test_functions_of_numbers(rng, form):
    binned = binned_of(linked(rng, 500, form)[0])
    functions, expected = functions_of(binned), slow_functions(binned.bin_of[0])
    count = functions.number[0]
    assert_allclose(by_row(binned, functions, 0), expected, atol=1e-4)
    assert_allclose(functions.skewness[0, :count], stats.skew(expected), atol=1e-3)
    assert_allclose(functions.kurtosis[0, :count], stats.kurtosis(expected), atol=1e-3)


def test_functions_of_a_category_are_a_whole_orthonormal_basis(rng):
    binned = binned_of(rng.geometric(0.3, 500).clip(max=7).astype(float), by_level=True)
    basis = np.column_stack([np.ones(500), by_row(binned, functions_of(binned, True), 0)])
    assert_allclose(basis.T @ basis / 500, np.eye(7), atol=1e-9)


@forms
@pytest.mark.parametrize("other_form", ["distinct", "mostly zero"])
def test_the_table_and_its_correlations(rng, form, other_form):
    binned = binned_of(*linked(rng, 500, form, other_form))
    (rows, columns), table, functions = binned.bins, table_of(binned), functions_of(binned)
    assert_array_equal(table[:rows, :columns], stats.contingency.crosstab(*binned.bin_of).count)

    sums = np.full((MOST_FUNCTIONS, LANES), np.nan)
    correlate(table, rows, columns, functions, 0, 1, sums)
    expected = by_row(binned, functions, 0).T @ by_row(binned, functions, 1)
    assert_allclose(sums[: len(expected), : expected.shape[1]], expected, atol=1e-8)


@pytest.mark.parametrize("form", ["few levels", "rare flag"])
def test_counts(rng, form):
    x, y = linked(rng, 200, form, "few levels")
    binned, pointwise = binned_of(x, y, by_level=True), np.empty((MOST_BINS, MOST_BINS))
    sizes, memo = (
        (sizes_of(binned, 0), sizes_of(binned, 1)),
        Memo(np.empty(201), np.zeros(201, int)),
    )
    for _ in ("afresh", "from the memo"):
        value, *_, lone = count_information(table_of(binned), *sizes, 200, memo, 1, pointwise)
        assert value == pytest.approx(slow_counts(x, y), abs=1e-7)
        assert pointwise[*binned.bin_of].mean() == pytest.approx(value)
        assert lone == np.sum(stats.contingency.crosstab(x, y).count == 1)


def test_a_score_is_squared_unless_it_counts_rare_events():
    assert deviance(-3.0, 0.0, 0.0) == pytest.approx(9)
    mean, count = 0.5, 5
    found = deviance((count - mean) / math.sqrt(mean), mean**-0.5, 1 / mean)
    # The bare score's tail is a million times too small.
    assert 0.8 < stats.norm.sf(found**0.5) / stats.poisson.sf(count - 1, mean) < 2.5


def weak_features(rng, shape, n):
    """A target, and ten features that each share 0.01 nats with it."""
    cause, noise = rng.normal(size=n), rng.normal(size=(n, 10))
    target, signal = {
        "lines": (cause, cause),
        "bends": (cause, (cause**2 - 1) / math.sqrt(2)),
        "a label": (np.where(cause > 0, "ill", "well"), np.sign(cause)),
    }[shape]
    return target, noise + math.sqrt(math.expm1(2 * 0.01)) * signal[:, None]


@pytest.mark.parametrize("shape", ["lines", "bends", "a label"])
def test_weak_features_lead_a_ranking(rng, shape):
    target, weak = weak_features(rng, shape, 2000)
    table = np.column_stack([rng.normal(size=(2000, 490)), weak])
    leaders = mu.rank_features(table, target).features[:10]
    assert sum(feature >= 490 for feature in leaders) >= 8


@pytest.mark.parametrize("form", ["distinct", "rounded", "mostly zero", "rare flag"])
def test_unrelated_columns_have_little_spread(rng, form):
    table = np.column_stack([FORMS[form](rng.normal(size=2000)) for _ in range(40)])
    values = mu.pairwise(table).values[np.triu_indices(40, 1)]
    assert values.std() <= 0.002
    assert abs(values.mean()) < 0.0002


def test_a_weak_line_is_measured_by_moments_without_bias(rng):
    target, weak = weak_features(rng, "lines", 20_000)
    results = [mu.mutual_info(feature, target) for feature in weak.T]
    assert {result.path for result in results} == {"moments"}
    assert np.mean([result.value for result in results]) == pytest.approx(0.01, abs=0.0012)


@pytest.mark.parametrize("periods", [15, 60])
def test_a_fast_sine_is_found(rng, periods):
    x = rng.uniform(size=2000)
    y = np.sin(2 * np.pi * periods * x) + rng.normal(size=2000) / 2
    matrix = mu.pairwise({"x": x, "y": y}, test=True)
    assert matrix.values[0, 1] > 0.25  # the truth is 0.53
    assert matrix.pvalues[0, 1] < 1e-6


def mixed_table(rng, n, strength, gaps):
    cause = strength * rng.normal(size=n)
    table = {name: form(cause + rng.normal(size=n)) for name, form in FORMS.items()}
    for name, levels in [("label", 3), ("many labels", 12)]:
        codes = stats.rankdata(cause + rng.normal(size=n)) * levels // (n + 1)
        table[name] = np.array([f"kind {code}" for code in codes], object)
    for column in list(table.values())[1:]:
        column[rng.random(n) < gaps] = np.nan
    return table


@pytest.mark.parametrize("estimator", ["auto", "counts"])
@pytest.mark.parametrize(("strength", "gaps"), [(0.3, 0), (0.3, 0.05), (0.8, 0.05)])
def test_a_cell_is_the_single_call(rng, estimator, strength, gaps):
    table = mixed_table(rng, 600, strength, gaps)
    matrix, columns = mu.pairwise(table, estimator=estimator), list(table.values())
    for cell in zip(*np.triu_indices(len(table), 1), strict=True):
        single = mu.mutual_info(columns[cell[0]], columns[cell[1]], estimator=estimator)
        assert matrix.values[cell] == pytest.approx(single.value, abs=1e-6)
        assert matrix.stderr[cell] == pytest.approx(single.stderr, abs=1e-6)
        assert matrix.n[cell] == single.n
        assert np.nanmean(single.local) == pytest.approx(single.value, abs=1e-9)


@given(
    st.integers(0, 1000),
    st.integers(150, 900),
    st.sampled_from([0, 0.3]),
    st.sampled_from([0, 0.1]),
    st.lists(
        st.sampled_from([*FORMS, "label", "many labels"]), min_size=2, max_size=2, unique=True
    ),
)
def test_row_order_and_side_change_nothing(seed, n, strength, gaps, names):
    rng = np.random.default_rng(seed)
    table, order = mixed_table(rng, n, strength, gaps), rng.permutation(n)
    x, y = map(table.get, names)
    first = mu.pairwise({"x": x, "y": y}, test=True)
    moved = mu.pairwise({"y": y[order], "x": x[order]}, test=True)
    assert_allclose(moved.values, first.values, atol=1e-7)
    assert_allclose(moved.stderr, first.stderr, atol=1e-7)
    assert_allclose(moved.pvalues, first.pvalues, rtol=1e-5)


UNRELATED = {
    "rare flags": lambda rng, n: rng.random(n) < rng.uniform(0.01, 0.05),
    "sparse counts": lambda rng, n: rng.negative_binomial(0.5, rng.uniform(0.5, 0.9), n),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n),
    "labels": lambda rng, n: rng.choice(list("aaaaabbbccde")[: rng.integers(6, 13)], n),
}


@pytest.mark.parametrize("kind", UNRELATED)
def test_the_tests_of_a_table_hold_their_level(rng, kind):
    table = {column: UNRELATED[kind](rng, 1000) for column in range(200)}
    pvalues = mu.pairwise(table, test=True).pvalues[np.triu_indices(200, 1)]
    assert np.isfinite(pvalues).all()
    for level in (0.05, 0.01, 0.001):
        expected = level * len(pvalues)
        assert np.sum(pvalues <= level) < 1.1 * expected + 4 * math.sqrt(expected)
    assert np.mean(pvalues <= 0.05) > (0.004 if kind == "rare flags" else 0.02)  # not too timid


@pytest.mark.parametrize("levels", [(10, 10), (17, 32)])
def test_two_categories_of_many_levels_hold_their_level(rng, levels):
    left, right = (rng.integers(count, size=(500, 20)).astype(str) for count in levels)
    assert 0.015 < np.mean(mu.pairwise(left, right, test=True).pvalues <= 0.05) < 0.095


@pytest.mark.parametrize("copies", [300, 2000])
def test_copies_of_rounded_rows_are_no_link(rng, copies):
    table = rng.normal(size=(2000, 3)).round(3)
    matrix = mu.pairwise(rng.permutation(np.vstack([table, table[:copies]])), test=True)
    assert np.nanmin(matrix.pvalues) > 0.001


def test_a_weak_cell_leaves_out_a_few_copies_as_the_single_call_does():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(2000, 3)).round(3)
    table = rng.permutation(np.vstack([table, table[:60]]))
    matrix, single = mu.pairwise(table), mu.mutual_info(table[:, 0], table[:, 1])
    assert matrix.n[0, 1] == single.n < len(table)
    assert matrix.values[0, 1] == pytest.approx(single.value, abs=1e-9)
