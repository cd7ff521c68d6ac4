"""Matrices of many columns: their flat list of pairs, its top, and their picture."""

import io
import itertools
import tracemalloc

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from typer.testing import CliRunner

import mutuality as mu
from mutuality import limits
from mutuality.analyses import matrix as analysis
from mutuality.cli.app import app
from mutuality.engine.answers import blank_answers
from mutuality.results import grid, heat_map, store
from mutuality.results.grid import NO_PAIR, Grid

matplotlib.use("agg")


@pytest.fixture
def by_formula(monkeypatch):
    """In place of the estimator: the product of the two columns' largest values."""

    def task(estimator, dataset, batch, workers, tick):
        answers = blank_answers(len(batch))
        answers["value"] = dataset.ascending[:, -1][batch.columns].prod(axis=1)
        answers["n"] = dataset.n
        return answers

    monkeypatch.setattr(analysis, "estimate", task)


@pytest.mark.parametrize(
    ("shape", "is_pair"),
    [
        (Grid(7, 7, True), np.triu(np.ones((7, 7), bool), 1)),
        (Grid(7, 7, True, True), ~np.eye(7, dtype=bool)),
        (Grid(7, 4, False), np.ones((7, 4), bool)),
    ],
)
def test_a_grid_lists_each_pair_once(shape, is_pair, monkeypatch):
    monkeypatch.setattr(grid, "_CELLS_AT_ONCE", 20)
    places = np.arange(shape.size)
    np.testing.assert_equal(shape.cells(places), is_pair.nonzero())
    assert sorted(np.concatenate([*shape.tiles(3, 3)])) == places.tolist()
    expected = np.full(is_pair.shape, NO_PAIR)
    expected[is_pair] = places
    expected = np.maximum(expected, expected.T) if shape.is_mirrored else expected
    assert (shape.spread(lambda own: own) == expected).all()


@pytest.mark.parametrize("top", [1, 7, 100, 190, 10**9])
def test_the_top_pairs_are_the_head_of_all(top, rng, monkeypatch):
    monkeypatch.setattr(store, "_SEARCHED_AT_ONCE", 10)
    table = rng.integers(2, size=(12, 20)).astype(float)  # many values are equal
    table[:, [0, 9]] = np.nan
    matrix = mu.pairwise(table, estimator="counts")
    down, across = np.triu_indices(20, 1)
    order = np.argsort(-matrix.values[down, across], kind="stable")[:top]
    found = matrix.to_long(top=top)
    for name, array in {"value": matrix.values, "n": matrix.n, "trend": matrix.trend}.items():
        np.testing.assert_allclose(found[name], array[down, across][order], atol=1e-12)
    assert (found.x.tolist(), found.y.tolist()) == (down[order].tolist(), across[order].tolist())


@pytest.mark.parametrize("top", [0, -1, 2.5, "3"])
def test_top_must_be_a_count(top, rng):
    with pytest.raises((ValueError, TypeError), match="top must be"):
        mu.pairwise(rng.normal(size=(50, 2))).to_long(top=top)


@pytest.mark.usefixtures("by_formula")
def test_a_wide_matrix_takes_few_bytes_a_pair(rng):
    table = rng.random((8, 2000))
    repr(mu.pairwise(table[:, :5]))  # imports and compiling are not to count
    tracemalloc.start()
    matrix = mu.pairwise(table, workers=1)
    text, top = repr(matrix), matrix.to_dict(top=100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 32 * 1_999_000
    assert text.endswith("... and 1,998,960 more")
    expected = np.outer(table.max(axis=0), table.max(axis=0))
    np.fill_diagonal(expected, np.nan)
    np.testing.assert_array_equal(matrix.values, expected)
    assert top["value"][0] == np.nanmax(expected)


@pytest.mark.usefixtures("by_formula")
def test_a_list_or_an_array_that_cannot_fit_is_refused(rng, monkeypatch, tmp_path):
    np.save(tmp_path / "wide.npy", table := rng.random((8, 400)))
    matrix = mu.pairwise(table)
    monkeypatch.setattr(limits, "_BYTES_NOT_WORTH_ASKING", 0)
    monkeypatch.setattr(limits, "_free_memory", lambda: 10**6)
    with pytest.raises(MemoryError, match="top="):
        matrix.to_long()
    with pytest.raises(MemoryError, match="an array of 400 by 400"):
        matrix.to_frame()
    with pytest.raises(MemoryError, match="a matrix of 400 by 400"):
        mu.pairwise(table)
    assert len(matrix.to_long(top=5)) == 5
    assert "--top" in CliRunner().invoke(app, ["matrix", str(tmp_path / "wide.npy")]).stderr


@pytest.mark.parametrize(("style", "lines"), [("csv", 3), ("table", 4)])
def test_the_command_line_writes_the_top(style, lines, rng, tmp_path):
    np.save(path := tmp_path / "table.npy", rng.normal(size=(60, 4)))
    whole, top = (
        CliRunner()
        .invoke(app, ["matrix", str(path), "--format", style, *flags])
        .stdout.splitlines()
        for flags in ([], ["--top", "2"])
    )
    assert (len(whole), len(top)) == (7, lines)
    assert [line.split() for line in top[:3]] == [line.split() for line in whole[:3]]


def test_a_heat_map_tells_rising_from_falling_and_from_neither(rng):
    x, noise = rng.normal(size=(2, 500))
    table = {"up": x + noise / 2, "down": noise / 2 - x, "bent": x**2 + noise / 2}
    ax = mu.pairwise(table, x).plot()
    names = [label.get_text() for label in ax.get_yticklabels()]
    colours = dict(zip(names, ax.images[0].get_array()[:, 0], strict=True))
    redder = {name: np.sign(red - blue) for name, (red, _, blue, _) in colours.items()}
    assert redder == {"up": 1, "down": -1, "bent": 0}
    assert sorted(text.get_text()[0] for text in ax.texts[::2]) == ["0", "↑", "↓"]
    pyplot.close()


@pytest.mark.usefixtures("by_formula")
@pytest.mark.parametrize("targets", [None, [0, 1]])
def test_a_wide_heat_map_shows_the_most_linked_and_no_names_overlap(targets, rng, monkeypatch):
    monkeypatch.setattr(heat_map, "_MOST_CELLS", 150)
    table = rng.random((8, 300)) * np.where(np.arange(300) % 2, 1, 1e-3)
    ax = mu.pairwise(table, targets).plot()
    ax.figure.savefig(io.BytesIO())
    assert ax.images[0].get_array().shape[:2] == (150, 2 if targets else 150)
    assert "most strongly linked 150 by" in ax.get_title("right")
    labels = ax.get_yticklabels()
    assert sum(int(label.get_text()) % 2 for label in labels) >= max(len(labels) - 1, 30)
    boxes = [label.get_window_extent() for label in labels]
    assert not any(one.overlaps(other) for one, other in itertools.pairwise(boxes))
    pyplot.close()
