"""`information_map`: its values, its tests and its pictures."""

import numpy as np
import pytest
from matplotlib import pyplot
from scipy import ndimage, signal, sparse

import mutuality as mu
from mutuality.analyses import cells
from mutuality.data.layout import Layout, neighbours
from mutuality.inference.corrections import _clusters


def found_in(data, target, **keywords):
    keywords = {"test": True, "n_resamples": 99, "exact": False} | keywords
    return mu.information_map(data, target, **keywords)


def smooth(rng, n, channels=2, times=20):
    noise = ndimage.gaussian_filter1d(rng.normal(size=(n, channels, times)), 2, mode="wrap")
    return noise / noise.std()


@pytest.fixture
def epochs(rng):
    data, label = rng.normal(size=(120, 3, 12)), rng.random(120) < 0.5
    data[label, 1, 4:8] += 1.5
    return data, label


@pytest.mark.parametrize("estimator", ["auto", "ksg", "gaussian-copula"])
@pytest.mark.parametrize("kind", ["label", "number", "given", "groups"])
def test_a_cell_is_the_single_call(rng, kind, estimator):
    number, other = rng.normal(size=(2, 90))
    target = np.where(number > 0, "face", "house") if kind == "label" else number
    keywords = {"given": {"given": other}, "groups": {"groups": np.arange(90) // 30}}.get(kind, {})
    data = (rng.normal(size=(3, 90)) + np.outer([0, 0, 1], number)).astype(np.float32)
    data[1, :9] = np.nan
    before = data.copy()
    found = mu.information_map(data, target, axis=1, estimator=estimator, **keywords)
    singles = [mu.mutual_info(cell, target, estimator=estimator, **keywords) for cell in data]
    assert found.values == pytest.approx([one.value for one in singles])
    assert found.stderr == pytest.approx([one.stderr for one in singles])
    assert found.n.tolist() == [90, 81, 90]
    assert found.pvalues is None
    np.testing.assert_array_equal(data, before)


@pytest.mark.parametrize("correction", ["cluster", "max", "fdr"])
def test_each_correction_finds_the_effect_whatever_the_threads(epochs, correction):
    found = found_in(*epochs, correction=correction, n_resamples=299, workers=2)
    assert (found.pvalues[1, 4:8] < 0.01).all()
    assert np.count_nonzero(found.pvalues < 0.05) <= 6
    alone = found_in(*epochs, correction=correction, n_resamples=299, workers=1)
    np.testing.assert_array_equal(found.pvalues, alone.pvalues)


def test_many_strong_cells_are_approximated_and_say_so(rng):
    number = rng.normal(size=200)
    found = mu.information_map(rng.normal(size=(200, 600)) + number[:, None], number)
    assert found.is_approximate.sum() == 300
    assert "exact=True" in found.notes[-1]
    assert found.values.mean() == pytest.approx(
        -np.log(1 - number.var() / (1 + number.var())) / 2, abs=0.02
    )
    assert found.stderr.mean() == pytest.approx(found.values.std(), rel=0.6)


@pytest.mark.parametrize("has_condition", [False, True])
def test_a_cell_keeps_its_value_among_many_strong_ones(rng, monkeypatch, has_condition):
    monkeypatch.setattr(cells, "_MOST_SLOW_ROWS", 0)
    number, other = rng.normal(size=(2, 200))
    given = other if has_condition else None
    data = rng.normal(size=(200, 100)) + 3 * number[:, None]
    data[:, :6] += 3 * (number**2 - number)[:, None]
    found = mu.information_map(data, number, given=given)
    alone = mu.information_map(data[:, :12], number, given=given).values
    assert found.is_approximate[:6].any()
    assert (abs(found.values[:12] - alone) < 2 * found.stderr[:12]).all()
    assert found.values[:6].mean() == pytest.approx(alone[:6].mean(), rel=0.08)


@pytest.mark.parametrize("rate", [0.2, 3])
def test_unrelated_counts_are_approximated_near_zero(rng, rate):
    counts, label = rng.poisson(rate, size=(200, 50)), np.arange(200) % 2 == 0
    for more in ({"given": rng.random(200)}, {"groups": np.arange(200) // 2}):
        assert abs(mu.information_map(counts, label, exact=False, **more).values.mean()) < 0.005


@pytest.mark.parametrize("kind", ["spread", "U", "tuning", "parity", "eight labels"])
def test_other_shapes_than_a_shift_are_found(rng, kind):
    data, number, other = rng.normal(size=(300, 30)), *rng.uniform(-2, 2, size=(2, 300))
    target, given = number, None
    if kind == "spread":
        target = number > 0
        data[target, 10:15] *= 2
    elif kind == "eight labels":
        target = rng.choice(list("abcdefgh"), 300)
        data[target == "c", 10:15] += 1.5
    else:
        given = other > 0 if kind == "parity" else None
        response = {"U": number**2, "tuning": np.cos(3 * number), "parity": number * np.sign(other)}
        data[:, 10:15] += response[kind][:, None]
    found = found_in(data, target, given=given)
    assert (found.pvalues[10:15] == 0.01).all()
    assert found.values[10:15].mean() > 0.04 > abs(found.values[20:]).max()


def null_of(kind, rng):
    data, z, group = smooth(rng, 96), rng.normal(size=96), np.arange(96) // 8
    label = rng.random(96) < 0.5
    if kind == "given":
        return data + (z**2)[:, None, None], z**2 + rng.normal(size=96), {"given": z}
    if kind == "one subject":
        return data + 5 * (label & (group == 0))[:, None, None], label, {"groups": group}
    if kind == "between":
        return data + smooth(rng, 12)[group], group < 6, {"groups": group}
    if kind == "faint drift":
        slow = signal.lfilter([1], [1, -0.98], smooth(rng, 96), axis=0)
        return data + 0.4 * slow / slow.std(), group < 6, {}
    if kind == "drift":
        return signal.lfilter([1], [1, -0.95], data, axis=0), group < 6, {}
    return data, label, {}


@pytest.mark.parametrize(
    "kind", ["smooth", "given", "one subject", "between", "drift", "faint drift"]
)
def test_few_maps_without_an_effect_show_one(rng, kind):
    """Of 40 at the level 0.05, more than 6 would be a chance of 1 in 300."""
    nulls = (null_of(kind, rng) for _ in range(40))
    shown = [found_in(x, y, n_resamples=19, **more).pvalues.min() <= 0.05 for x, y, more in nulls]
    assert sum(shown) <= 6


@pytest.mark.parametrize("exact", ["auto", False])
def test_subjects_with_opposite_signs_do_not_cancel(rng, exact):
    subject, label = np.arange(600) // 60, rng.random(600) < 0.5
    data = rng.normal(size=(600, 6)) + 3 * rng.normal(size=(10, 6))[subject]
    data[:, 2:4] += (label * (-1) ** subject)[:, None]
    found = found_in(data, label, groups=subject, exact=exact, correction="max")
    assert (found.pvalues <= 0.05).tolist() == [False, False, True, True, False, False]
    assert found.values[2:4] == pytest.approx(0.111, abs=0.05)


def test_two_averages_for_each_subject_make_a_paired_test(rng):
    subject, label = np.arange(40) // 2, np.arange(40) % 2 == 0
    data = rng.normal(size=(40, 9)) + 9 * rng.normal(size=(20, 9))[subject]
    data[label, 3:6] += 2.5
    assert (found_in(data, label, groups=subject).pvalues[3:6] <= 0.05).all()


def test_a_trait_of_subjects_is_tested_between_them(rng):
    subject = np.arange(400) // 20
    data = rng.normal(size=(400, 9)) + rng.normal(size=(20, 9))[subject] / 2
    data[subject < 10, 3:6] += 1.5
    found = found_in(data, subject < 10, groups=subject, given=rng.random(400))
    assert (found.pvalues[3:6] <= 0.05).all()
    assert found.values[3:6].mean() == pytest.approx(0.19, abs=0.08)
    assert any("20 groups were compared" in note for note in found.notes)


def test_a_continuous_recording_keeps_its_level_and_its_effect(rng):
    both = rng.normal(size=(600, 40)), rng.normal(size=600)
    data, envelope = (ndimage.gaussian_filter1d(one, 4, axis=0) for one in both)
    data[:, 0] += envelope
    found = found_in(data, envelope, correction="max")
    assert np.flatnonzero(found.pvalues <= 0.05).tolist() == [0]
    assert "a series" in " ".join(found.notes)
    assert (found_in(data, envelope, correction="max", serial=False).pvalues <= 0.05).sum() > 5


def test_trials_sorted_by_class_are_no_series(rng):
    label = np.arange(100) < 50
    found = found_in(rng.normal(size=(100, 8)) + 3 * label[:, None], label)
    assert (found.pvalues == 0.01).all()
    assert not any("series" in note for note in found.notes)


@pytest.mark.parametrize("correction", ["cluster", "max", "fdr"])
def test_dead_channels_spoil_nothing(epochs, correction):
    data, label = epochs
    data[:, 0], data[:, 2, 1:], data[0, 2, 0] = 7.0, np.nan, -np.inf
    found = found_in(data, label, correction=correction)
    assert (found.values[0] == 0).all()
    assert (found.pvalues[0] == 1).all()
    assert np.isnan([found.values[2], found.pvalues[2]]).all()
    assert (found.pvalues[1, 4:8] <= 0.05).all()
    assert all(word in " ".join(found.notes) for word in ("constant", "infinite", "only missing"))


def test_rows_without_a_target_and_copied_rows_are_left_out(epochs):
    data, label = epochs
    target = np.append(np.tile(label, 2), np.nan)
    found = found_in(np.concatenate([data, data, data[:1]]), target)
    assert (found.n == 120).all()
    assert "Left out 1 of 241" in " ".join(found.notes)


def test_channels_join_only_by_an_adjacency(epochs):
    data, label = epochs
    data[label, 2, 4:8] += 1.5
    near = sparse.coo_matrix(([1], ([2], [1])), shape=(3, 3))
    whole = sparse.kronsum(sparse.eye_array(12, k=1), near)

    def are_joined(data=data, **keywords):
        clusters = found_in(data, label, **keywords).clusters
        clusters = clusters if clusters.shape == (3, 12) else clusters.T
        assert clusters[1, 4] == clusters[1, 7] > 0
        return clusters[1, 5] == clusters[2, 5]

    assert not are_joined()
    assert not are_joined(adjacency=np.eye(3))
    assert are_joined(adjacency=near)
    assert are_joined(adjacency=whole)
    assert are_joined(ordered=(1, 2))
    assert are_joined(data.transpose(0, 2, 1), adjacency=near, ordered=1)
    assert are_joined(data.transpose(0, 2, 1), adjacency=near)


def test_clusters_are_those_of_an_image(rng):
    scores = rng.normal(size=(3, 4, 5, 6)).astype(np.float32) - 0.7
    graph = neighbours(Layout((4, 5, 6), (1, 2, 3)), None, [0, 1, 2], [])
    resamples, _, clusters, masses = _clusters(scores.reshape(3, -1), graph)
    for resample, own in enumerate(scores):
        labels, count = ndimage.label(own > 0)
        expected = ndimage.sum_labels(own + 1, labels, range(1, count + 1))
        found = masses[np.unique(clusters[resamples == resample])]
        assert sorted(found) == pytest.approx(sorted(expected))


def test_xarray_gets_its_coordinates_back(epochs):
    xarray = pytest.importorskip("xarray")
    data, label = epochs
    coordinates = {"roi": ["Fz", "$Cz$", "Pz"], "t": np.arange(12) / 10, "face": ("trial", label)}
    labelled = xarray.DataArray(data, coordinates, ("trial", "roi", "t")).transpose()
    found = found_in(labelled, "face", axis="trial")
    assert found.values.dims == ("t", "roi")
    np.testing.assert_allclose(found.values.T, found_in(data, label).values)
    assert found.pvalues.sel(roi="$Cz$", t=0.5) == 0.01
    assert "along t." in found.notes[0]
    assert found.plot().get_xlabel() == "t"
    ax = found_in(labelled.transpose(), labelled.face).plot(at="$Cz$")
    assert (ax.get_title("left"), ax.get_xlabel()) == ("roi: $Cz$", "t")
    pyplot.close("all")


def test_pictures_mark_what_was_found(epochs):
    data, label = epochs
    found = found_in(data, label, correction="max", n_resamples=999)
    (span,) = found.plot(at=1, times=np.arange(12) * 10, level=0.001).patches
    assert (span.get_x(), span.get_width()) == (35, 40)
    ax = found.plot(channels=["a", "b", "c"], level=0.001)
    assert sum(len(lines.get_segments()) for lines in ax.collections[1:]) == 10
    assert found_in(data.reshape(120, 3, 2, 6), label).plot().get_title("left") == "axis 1: 1"
    pyplot.close("all")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"axis": 1}, "target has 120 rows, but data has 3"),
        ({"axis": 3}, "have 3 axes"),
        ({"adjacency": np.eye(5)}, "must fit one axis"),
        ({"adjacency": (sparse.eye_array(3), list("abc"))}, "only the matrix"),
        ({"ordered": 0}, "axis of the observations"),
        ({"correction": "clusters"}, "Did you mean 'cluster'"),
        ({"groups": np.arange(120).clip(99)}, "within only one group"),
        ({"target": np.ones(120)}, "does not vary"),
        ({"data": np.full((120, 2), "a")}, "real numbers"),
        ({"data": np.full((120, 2), np.nan), "nan_policy": "raise"}, r"first in cell \[0\]"),
        ({"data": np.broadcast_to(0.0, (120, 10**4, 10**4))}, "the limit is 50,000,000"),
    ],
)
def test_bad_input_is_named(epochs, keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        found_in(**dict(zip(("data", "target"), epochs, strict=True)) | keywords)
