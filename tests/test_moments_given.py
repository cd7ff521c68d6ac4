"""The default's first stage for a pair of few levels, given one column."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from scipy import special, stats

import mutuality as mu
from mutuality.engine import answers

N = 3000


def genes(means: Any, seed: int = 0, n: int = N) -> tuple[Any, Any]:
    """Counts and their depth, for mean counts as (cell type, gene)."""
    rng, means = np.random.default_rng(seed), np.array(means)
    depth = np.exp(rng.normal(size=n) / 2)
    return rng.poisson(means[rng.integers(len(means), size=n)] * depth[:, None]), depth


def is_served(x: Any, y: Any, z: Any) -> bool:
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(answers, "prepare", None)
        try:
            mu.mutual_info(x, y, given=z)
        except TypeError:
            return False
    return True


def test_a_weak_value_is_mantels_statistic() -> None:
    rng = np.random.default_rng(0)
    z, x, y = rng.integers(5, size=N), *(rng.random((2, N)) < 0.5)
    y = np.where(rng.random(N) < 0.04, x, y)
    total = variance = 0.0
    for level in range(5):
        u, v = (one[z == level] - one[z == level].mean() for one in (x, y))
        total, variance = total + u @ v, variance + (u @ u) * (v @ v) / (len(u) - 1)
    found = mu.mutual_info(x, y, given=z)
    assert found.path == "moments"
    assert found.value == pytest.approx((total**2 / variance - 1) / (2 * (N - 5)), abs=1e-5)


def test_labels_get_their_counts() -> None:
    rng = np.random.default_rng(0)
    x, z = rng.integers(4, size=(2, N))
    x, y, z = (one.astype(str) for one in (x, (x + z * rng.integers(2, size=N)) % 4, z))
    assert is_served(x, y, z)
    counted = mu.mutual_info(x, y, given=z, estimator="counts")
    assert mu.mutual_info(x, y, given=z).value == pytest.approx(counted.value, abs=1e-6)


def test_depth_explains_unrelated_genes() -> None:
    counts, depth = genes([np.linspace(0.05, 0.4, 20)])
    values = mu.pairwise(counts, given=depth).values[np.triu_indices(20, 1)]
    assert abs(values.mean()) < 1e-4
    assert values.std() < 5e-4


@pytest.mark.parametrize(
    "means",
    [
        [[0.1, 0.1]] * 3 + [[0.5, 0.6]],
        [[0.05, 0.05]] * 4 + [[1, 1.2]],
        [[0.02, 0.02]] * 4 + [[4, 3]],
        [[0.02, 2], [2, 0.02], [0.02, 0.02]],
    ],
)
def test_cell_types_give_their_true_information(means: list[list[float]]) -> None:
    truth = 0.0
    for node, weight in zip(*special.roots_hermitenorm(9), strict=True):
        of_x, of_y = stats.poisson.pmf(np.arange(80), np.exp(node / 2) * np.transpose([means]))
        joint = of_x.T @ of_y / len(means) + 1e-100
        apart = np.outer(joint.sum(axis=1), joint.sum(axis=0))
        truth += weight * special.rel_entr(joint, apart).sum() / np.sqrt(2 * np.pi)
    samples = [(*counts.T, depth) for counts, depth in (genes(means, seed) for seed in range(8))]
    assert sum(is_served(*sample) for sample in samples) >= 4
    values = [mu.mutual_info(x, y, given=z).value for x, y, z in samples]
    assert np.mean(values) == pytest.approx(truth, rel=0.1, abs=0.002)


@pytest.mark.parametrize("kind", ["numbers", "ties", "labels", "gaps", "copies"])
def test_a_cell_is_the_single_call(kind: str) -> None:
    counts, z = genes([[0.1, 0.1, 0.3, 0.02, 0.2]] * 2 + [[1, 1.5, 0.3, 2, 0.3]], n=2400)
    rng, table = np.random.default_rng(1), counts.astype(float)
    z = {"ties": z.round(1), "labels": np.digitize(z, [0.7, 1, 1.5]).astype(str)}.get(kind, z)
    if kind == "gaps":
        table[:90, 1] = table[50:200, 2] = z[::17] = np.nan
    if kind == "copies":
        rows = rng.permutation(np.arange(2800) % 2400)
        table, z = table[rows], z[rows]
    matrix, order = mu.pairwise(table, given=z), rng.permutation(len(z))
    ranking = mu.rank_features(table[:, 1:], table[:, 0], given=z)
    assert sorted(ranking.values) == pytest.approx(sorted(matrix.values[0, 1:]), abs=1e-9)
    for first, second in zip(*np.triu_indices(5, 1), strict=True):
        x, y = table[order, second], table[order, first]
        assert second < 4 or is_served(x, y, z[order])
        single = mu.mutual_info(x, y, given=z[order])
        assert np.nanmean(single.local) == pytest.approx(matrix.values[first, second], abs=1e-7)
        assert single.n == matrix.n[first, second]
        assert single.value == pytest.approx(matrix.values[first, second], abs=1e-7)
        assert single.stderr == pytest.approx(matrix.stderr[first, second], abs=1e-7)


def test_a_copy_of_the_condition_tells_nothing() -> None:
    counts, _ = genes([[0.1, 0.2], [2, 3]])
    table = np.column_stack([counts, 2 * counts[:, 0]])
    assert not mu.pairwise(table, given=counts[:, 0]).values[2, :2].any()


@pytest.mark.parametrize("waves", [1, 10, 100])
@pytest.mark.parametrize(
    ("make", "is_linked"),
    [
        (lambda side, a, b, c: (a < 0.5, (a < 0.5) ^ side ^ (b < 0.1)), True),
        (lambda side, a, b, c: (a < 0.5, np.round(3 * side + 0.6 * (a < 0.5) + b - c)), True),
        (lambda side, a, b, c: (side ^ (a < 0.05), side ^ (b < 0.05)), False),
    ],
)
def test_a_sharp_condition_neither_hides_nor_invents(
    waves: int, make: Callable[..., tuple[Any, Any]], is_linked: bool
) -> None:
    z, *noise = np.random.default_rng(0).random((4, N))
    x, y = make(np.sin(2 * np.pi * waves * z) > 0, *noise)
    if is_served(x, y, z):
        value = mu.mutual_info(x, y, given=z).value
        assert value > 0.1 if is_linked else value < 0.005


def test_continuous_columns_go_on_to_the_models() -> None:
    assert not is_served(*np.random.default_rng(0).normal(size=(3, N)))


def test_closed_pvalues_hold_their_level_and_find_a_link(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("mutuality.inference.sequential._scores", None)  # nothing is resampled
    means = np.tile(np.linspace(0.1, 0.4, 40), (2, 1))
    means[1, :2] = 0.6
    counts, depth = genes(means)
    pvalues = mu.pairwise(counts, given=depth, test=True).pvalues
    assert pvalues is not None
    linked, *others = pvalues[np.triu_indices(40, 1)]
    assert linked < 1e-6
    assert 0.01 < np.mean(np.less(others, 0.05)) < 0.06
