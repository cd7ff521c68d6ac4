"""Kinds of data on which an estimate is easily wrong without knowing."""

import math

import numpy as np
import pytest
from scipy import stats

import mutuality as mu


def latents(rng, n, count, nats):
    r, a = math.sqrt(-math.expm1(-2 * nats / count)), rng.normal(size=(n, count))
    return a, r * a + math.sqrt(1 - r * r) * rng.normal(size=(n, count))


def layer(rng, z, width):
    return np.tanh(z @ rng.normal(size=(z.shape[1], width)) / 2 + rng.normal(size=width) / 2)


def embeddings(rng):
    return [
        layer(rng, z, 70) + rng.normal(size=(1000, 70)) / 100 for z in latents(rng, 1000, 3, 1.5)
    ]


def embedding_and_label(rng):
    z = rng.normal(size=(1000, 3))
    return layer(rng, z, 70), np.where(rng.random(1000) < 0.9, z[:, 0] > 0, z[:, 0] < 0)


def wide_gaussians(rng):
    sides = (np.c_[z, rng.normal(size=(500, 74))] for z in latents(rng, 500, 6, 3))
    return [z @ stats.ortho_group.rvs(80, random_state=rng) for z in sides]


def shared_cluster(rng):
    return rng.normal(size=(2, 600, 60)) + 3 * (rng.random((600, 1)) < 0.5)


def powers(rng):
    return [np.c_[z, z**2] for z in latents(rng, 1000, 1, 0.5)]


def numbered_classes(rng):
    label = rng.integers(20, size=800)
    return 4 * rng.normal(size=(20, 8))[label] + rng.normal(size=(800, 8)), label


def labels_that_hardly_recur(rng):
    label = rng.integers(1500, size=2000)
    return label.astype(str), rng.normal(size=1500)[label] + rng.normal(size=2000)


def sparse_table(rng):
    a, b = rng.integers(100, size=(2, 6000))
    return a.astype(str), np.where(rng.random(6000) < 0.5, a, b).astype(str)


def flags_given(sites):
    def make(rng):
        site = rng.integers(400, size=600)
        return *(rng.random((2, 600)) < rng.choice([0.1, 0.9], 400)[site]), sites(site)

    return make


def crossed_labels_as_condition(rng):
    labels = rng.integers(30, size=(1000, 2))
    level = rng.normal(size=30)[labels].sum(axis=1)
    return *(level + rng.normal(size=(2, 1000))), labels.astype(str)


def fast_wave_as_condition(rng):
    z = rng.uniform(-2, 2, 500)
    return *(3 * np.sin(14 * z) + rng.normal(size=(2, 500))), z


NEAR = {
    "embeddings": (embeddings, 1.5),
    "an embedding and a label": (embedding_and_label, math.log(2) - stats.bernoulli(0.1).entropy()),
    "wide Gaussians": (wide_gaussians, 3),
    "a shared cluster in many columns": (shared_cluster, math.log(2)),
    "powers of one column": (powers, 0.5),
    "numbered classes": (numbered_classes, math.log(20)),
    "labels that hardly recur": (labels_that_hardly_recur, math.log(2) / 2),
    "a sparse table": (sparse_table, math.log(100) - stats.entropy([101, *[1] * 99])),
    "flags given rare labels": (flags_given(lambda site: site.astype(str)), 0),
    "flags given numbered sites": (
        flags_given(lambda site: site // 3 * 7919 % 1009 + site % 3 * 1009),
        0,
    ),
    "crossed labels as the condition": (crossed_labels_as_condition, 0),
    "a fast wave as the condition": (fast_wave_as_condition, 0),
}


@pytest.mark.parametrize("case", NEAR)
def test_it_comes_near_the_truth(rng, case):
    make, truth = NEAR[case]
    x, y, *given = make(rng)
    found = mu.mutual_info(x, y, given=given[0] if given else None)
    assert found.value == pytest.approx(truth, abs=0.07 + 0.1 * truth)


def wrapped_line(rng):
    x = rng.random(600)
    return x, (12 * x + 0.1 * rng.random(600)) % 1


def parity_of_signs(rng):
    x = rng.normal(size=(1000, 3))
    return x, np.sign(x).prod(axis=1) * np.abs(rng.normal(size=1000))


@pytest.mark.parametrize(
    ("make", "truth"), [(wrapped_line, math.log(10)), (parity_of_signs, 0.693)]
)
def test_structure_that_is_too_fine_for_the_rows_gives_a_bound(rng, make, truth):
    found = mu.mutual_info(*make(rng))
    assert found.lower_bound
    assert 0.1 < found.value < truth


def spread_by_subject(rng):
    subject = rng.integers(200, size=1000)
    return *(rng.lognormal(size=200)[subject] * rng.normal(size=(2, 1000))), subject.astype(str)


def length_of_many(rng):
    z = rng.normal(size=(1000, 20))
    return *(np.linalg.norm(z, axis=1) + rng.normal(size=(2, 1000)) / 2), z


@pytest.mark.parametrize("make", [spread_by_subject, length_of_many])
def test_a_condition_that_is_not_learnt_widens_the_error_bar(rng, make):
    x, y, z = make(rng)
    found = mu.mutual_info(x, y, given=z)
    assert found.value < 4 * found.stderr + 0.02


def test_many_sparse_flags_are_not_overcounted(rng):
    x, other = rng.random((2, 800, 12)) < 0.06
    noise = 0.06 * stats.bernoulli(0.53).entropy() + 0.94 * stats.bernoulli(0.03).entropy()
    truth = 12 * (stats.bernoulli(0.06).entropy() - noise)
    found = mu.mutual_info(1 * x, 1 * np.where(rng.random(x.shape) < 0.5, x, other))
    assert found.value == pytest.approx(truth, abs=0.3)


def test_sparse_unrelated_columns_share_nothing(rng):
    assert mu.total_correlation(rng.poisson(0.05, (500, 50))).value < 0.2


def test_a_line_through_a_few_of_the_rows_is_not_taken_for_chance(rng):
    draws = rng.normal(size=(20, 2, 1000))
    found = [mu.mutual_info(x, np.where(np.arange(1000) < 100, x + y / 1000, y)) for x, y in draws]
    assert sum(one.value > 0.08 for one in found) >= 17


@pytest.mark.parametrize("levels", [30, 100])
def test_unrelated_labels_of_many_levels_score_about_zero(rng, levels):
    table = {f"label {i}": rng.integers(levels, size=2000).astype(str) for i in range(15)}
    table |= {f"number {i}": rng.normal(size=2000) for i in range(15)}
    assert mu.pairwise(table).values[np.triu_indices(30, 1)].std() < 0.003
