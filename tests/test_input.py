"""Containers, missing values, refusals and the result object."""

import datetime
import json
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mutuality as mu
from mutuality.estimators import KDE, KSG, ZhuBasic, ZhuEnsemble, ZhuMixed

_rng = np.random.default_rng(0)
X = _rng.integers(1000, size=200)
Y = X + 300 * _rng.normal(size=200)
LABELS = np.array(["low", "mid", "top"])[X // 334]
DAYS = np.datetime64("2020-01-01") + X
HOLE = np.arange(200) == 5


def holed(values, hole=None):
    return [
        hole if is_hole else value for value, is_hole in zip(values.tolist(), HOLE, strict=True)
    ]


@pytest.mark.parametrize(
    "x",
    [
        X.tolist(),
        tuple(X),
        X.astype("f4"),
        X.astype(">i2"),
        X.astype(object),
        X + 2**62,
        X[:, None],
        np.repeat(X, 2)[::2],
        np.broadcast_to(X.astype(float), 200),
        [Decimal(int(value)) for value in X],
        DAYS,
        DAYS.astype("M8[ns]"),
        DAYS.tolist(),
        DAYS - DAYS[0],
        [datetime.time(value // 60, value % 60) for value in X],
        pd.Series(X),
        pd.Index(X),
        pd.array(X),
        pd.DataFrame({0: X}),
        pd.Series(DAYS).dt.tz_localize("Asia/Tokyo"),
        pl.Series(X),
        pl.Series(DAYS),
        pl.DataFrame({"a": X}),
        pa.array(X),
        pa.chunked_array([X[:50], X[50:]]),
        pa.table({"a": X}),
        pa.record_batch({"a": X}),
    ],
    ids=lambda x: type(x).__name__,
)
def test_numbers_and_times_in_any_container(x):
    assert mu.mutual_info(x, Y).value == pytest.approx(mu.mutual_info(X.astype(float), Y).value)


@pytest.mark.parametrize(
    "x",
    [
        holed(X),
        holed(X, np.nan),
        holed(X, pd.NA),
        holed(DAYS),
        np.array(holed(DAYS), "M8[s]"),
        np.ma.array(X, mask=HOLE),
        pd.Series(holed(X), dtype="Int64"),
        pd.Series(holed(X), dtype="int64[pyarrow]"),
        pd.Series(pd.to_datetime(holed(DAYS))),
        pl.Series(holed(X)),
        pl.Series(holed(X * 1.0, np.nan)),
        pl.Series(holed(DAYS)),
        pa.array(holed(X)),
    ],
    ids=lambda x: type(x).__name__,
)
def test_missing_numbers_drop_their_row(x):
    result = mu.mutual_info(x, Y)
    assert result.value == pytest.approx(mu.mutual_info(X[~HOLE], Y[~HOLE]).value)
    assert (result.n, result.n_dropped) == (199, 1)
    assert (np.isnan(result.local) == HOLE).all()
    assert np.nanmean(result.local) == pytest.approx(result.value)


@pytest.mark.parametrize("labels", [LABELS, X > 500], ids=["text", "booleans"])
@pytest.mark.parametrize(
    "wrap",
    [
        list,
        lambda cells: np.array([np.nan if cell is None else cell for cell in cells], object),
        pd.Series,
        pd.array,
        pd.Categorical,
        pl.Series,
        lambda cells: pl.Series(cells).cast(pl.String).cast(pl.Categorical),
        pa.array,
        lambda cells: pa.array(cells).dictionary_encode(),
    ],
)
def test_labels_in_any_container(labels, wrap):
    expected = mu.mutual_info(labels[~HOLE], Y[~HOLE]).value
    assert mu.mutual_info(wrap(holed(labels)), Y).value == expected


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_of_mixed_columns(table):
    result = mu.mutual_info(table({"size": X, "kind": LABELS}), Y)
    rows = [[size, str(kind)] for size, kind in zip(X, LABELS, strict=True)]
    assert result.value == mu.mutual_info(rows, Y).value
    assert "x (column 'kind') was read as 3 categories." in result.notes


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"y": Y[1:]}, ValueError, "x has 200 rows but y has 199"),
        ({"given": [X, Y]}, ValueError, "x has 200 rows but given has 2"),
        ({"y": holed(Y, np.inf)}, ValueError, "y has an infinite value, first at position 5"),
        ({"y": pd.Series(holed(Y, -np.inf), name="b")}, ValueError, r"y \(column 'b'\) has an inf"),
        ({"y": holed(Y), "nan_policy": "raise"}, ValueError, "y has a missing value"),
        ({"y": [None] * 200}, ValueError, "y has only missing values"),
        ({"y": holed(Y, "n.d.")}, ValueError, "y mixes numbers with 'n.d.'"),
        ({"y": holed(Y, 1e200)}, ValueError, "y has values too far apart"),
        ({"y": Y * 1e200, "estimator": KSG(scale="none")}, ValueError, "y is too large"),
        ({"x": X[:4], "y": Y[:4]}, ValueError, "too few rows in x, y: 4.*at least 5"),
        ({"x": [], "y": []}, ValueError, "too few rows"),
        ({"x": X[:5], "y": Y[:5], "estimator": "kde-mcd"}, ValueError, "too few rows"),
        ({"x": pd.Series(X), "y": pd.Series(Y)[::-1]}, ValueError, "different pandas indexes"),
        ({"x": np.zeros((200, 0))}, ValueError, "x has no columns"),
        ({"x": np.zeros((200, 2, 2))}, ValueError, "x has 3 axes"),
        ({"x": [[1, 2], [3]]}, ValueError, "x has rows of different lengths"),
        ({"x": LABELS, "estimator": "kde-mcd"}, ValueError, "kde-mcd needs numbers, but x"),
        ({"x": "size"}, TypeError, "x must be an array"),
        ({"y": None}, TypeError, "y must be an array"),
        ({"x": X * 1j}, TypeError, "x holds complex128"),
        ({"x": pd.Series([[1]] * 200)}, TypeError, "x holds lists"),
        ({"estimator": "kde"}, ValueError, "estimator must be one of"),
        ({"estimator": "zhu_mixed"}, ValueError, "Did you mean 'zhu-mixed'"),
        ({"estimator": KSG}, TypeError, "estimator must be a name or an object"),
        ({"base": 1}, ValueError, "base must be"),
        ({"workers": 0}, ValueError, "workers must be at least 1"),
        ({"rng": 0.5}, TypeError, "rng"),
        ({"nan_policy": "drop"}, ValueError, "nan_policy must be one of"),
        ({"duplicates": True}, ValueError, "duplicates must be one of"),
        ({"categorical": "size"}, ValueError, "categorical must be one of"),
    ],
)
def test_refusals_name_the_cause(arguments, error, message):
    with pytest.raises(error, match=message):
        mu.mutual_info(**{"x": X, "y": Y} | arguments)


@pytest.mark.parametrize(
    ("estimator", "settings", "message"),
    [
        (KSG, {"k": 0}, "k must be at least 1"),
        (KSG, {"k": 2.5}, "k must be a whole number"),
        (KSG, {"variant": 3}, "variant must be one of"),
        (KSG, {"scale": "z"}, "scale must be one of"),
        (ZhuBasic, {"norm": "l1"}, "norm must be one of"),
        (ZhuMixed, {"k1": 20}, "must exceed k1"),
        (ZhuMixed, {"form": "psi"}, "form must be one of"),
        (ZhuMixed, {"weights": "equal"}, "weights must be one of"),
        (ZhuEnsemble, {"k1": (3, 4)}, "one number, or three"),
        (KDE, {"scatter": "ogk"}, "scatter must be one of"),
        (KDE, {"factor": 0}, "factor must be"),
    ],
)
def test_impossible_settings_are_refused_at_once(estimator, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        estimator(**settings)


def test_a_differential_entropy_refuses_labels():
    with pytest.raises(ValueError, match="ksg needs numbers, but x holds categories"):
        mu.entropy(LABELS, estimator="ksg")


def test_the_result():
    nats, bits = mu.mutual_info(X, Y), mu.mutual_info(X, Y, base=2)
    assert float(bits) == pytest.approx(nats.value / math.log(2))
    assert bits.local.mean() == pytest.approx(bits.value)
    assert bits.correlation == pytest.approx(nats.correlation)
    assert repr(bits) == f"{bits.value:.3f} ± {bits.stderr:.3f} bits (n = 200, auto)"
    assert json.loads(json.dumps(bits.to_dict()))["value"] == bits.value
    with pytest.raises(AttributeError):
        bits.value = 0


def test_a_negative_value_is_kept_but_its_correlation_is_zero():
    noise = np.random.default_rng(0).normal(size=(20, 200))
    lowest = min((mu.mutual_info(x, Y) for x in noise), key=float)
    assert lowest.value < 0
    assert lowest.correlation == 0


@pytest.mark.parametrize(
    ("marker", "shift", "is_noted"),
    [(-999, 0, True), (-200, 5000, True), (9999, 0, True), (-100, -99, False)],
)
def test_a_number_that_may_mark_a_gap_is_noted(rng, marker, shift, is_noted):
    x, y = rng.uniform(size=(2, 200)) * max(shift, 5) + min(shift, 0)
    x[:5] = marker
    for notes in (mu.mutual_info(x, y).notes, mu.pairwise({"x": x, "y": y}).notes):
        assert any("marks a missing value" in note for note in notes) == is_noted


def test_a_twin_is_found_behind_a_constant_start(rng):
    celsius, y = rng.normal(size=(2, 2000))
    celsius[:600], celsius[5] = 0.3, 0.1 + 0.2
    assert mu.mutual_info(celsius * 1.8 + 32, y, given=celsius, estimator="ksg").value == 0
