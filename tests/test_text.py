"""Text from Python is typed by the same rules as text in a file."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mutuality as mu
from mutuality.data.containers import split_columns
from mutuality.data.values import as_floats

DAYS = pd.date_range("2020-01-01", periods=100)
X = np.random.default_rng(0).normal(size=100).round(2)


def read(data, is_category=False):
    return as_floats(split_columns(data, "x")[0][0][1], "x", is_category)


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, pl.Series, pa.array])
@pytest.mark.parametrize(
    ("text", "values"),
    [(DAYS.astype(str), DAYS), (DAYS.strftime("%d %b %Y"), DAYS), (X.astype(str), X)],
    ids=["ISO", "month names", "numbers"],
)
def test_numbers_and_dates_left_as_text(wrap, text, values):
    found, is_category = read(wrap(text.tolist()))
    assert (found.tolist(), is_category) == (read(values)[0].tolist(), False)


@pytest.mark.parametrize("days", [DAYS.astype(str), DAYS.strftime("%d.%m.%Y"), DAYS.date])
def test_a_table_of_series_finds_its_dates_however_they_are_held(days):
    table = pd.DataFrame({"day": DAYS, "x": X, "y": np.roll(X, 1) + X / 2})
    newest_first = table.assign(day=days)[::-1].reset_index(drop=True)
    found, expected = (
        mu.pairwise_transfer_entropy(one, estimator="gaussian") for one in (newest_first, table)
    )
    assert found.to_dict() == expected.to_dict()


def test_every_call_says_that_it_read_text_as_dates():
    days = DAYS.astype(str).tolist()
    results = (
        mu.mutual_info(days, X),
        mu.transfer_entropy(X, X[::-1], time=days, estimator="gaussian"),
        mu.lagged_mutual_info(days, X, lags=[1], estimator="gaussian"),
        mu.divergence(days[::2], days[1::2], estimator="ksg"),
    )
    assert all("was read as dates" in " ".join(result.notes) for result in results)


def test_gaps_among_them_are_missing():
    assert np.isnan(read(["NA", "", None, *X.astype(str)])[0]).sum() == 3


@pytest.mark.parametrize(
    "labels",
    [
        pd.Categorical(DAYS.astype(str)),
        pd.Categorical(X),
        pl.Series(X.astype(str)).cast(pl.Categorical),
        np.arange(-1, 99).astype(str),
        [*map(str, range(99)), "X"],
        ["038.9", "38.9", "NA", "na"] * 25,
    ],
    ids=lambda labels: type(labels).__name__,
)
def test_categoricals_and_codes_stay_labels(labels):
    found, is_category = read(labels)
    assert (len(set(found)), is_category) == (len(set(labels)), True)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["n.d.", *X.astype(str)], "mixes numbers with 'n.d.'"),
        (["soon", *DAYS.astype(str)], "mixes dates with 'soon'"),
        (DAYS[:12].strftime("%d/%m/%Y"), "the day or the month first"),
    ],
)
def test_unclear_text_is_refused_unless_it_is_declared_labels(cells, message):
    with pytest.raises(ValueError, match=f"{message}.*categorical="):
        read(cells)
    assert read(cells, is_category=True)[1]


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        lambda cells: [*cells[:-1], np.nan],
        lambda cells: pd.Series(cells, dtype="Int64"),
        lambda cells: pd.array(cells, dtype="UInt64"),
        pl.Series,
        pa.array,
    ],
)
def test_long_integers_beside_a_gap_keep_their_differences(wrap):
    found = read(wrap([*range(2**60, 2**60 + 50), None]))[0]
    np.testing.assert_array_equal(found, [*range(50), np.nan])
