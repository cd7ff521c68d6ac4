import gzip
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from typer.testing import CliRunner

import mutuality as mu
from mutuality import limits
from mutuality.cli.app import app
from mutuality.estimators import KSG, ZhuMixed
from mutuality.estimators.auto import parts

X = np.random.default_rng(0).normal(size=100)


def huge(*shape):
    """It takes no memory."""
    return np.broadcast_to(0.0, shape)


PAST_A_LIMIT = {
    "rows": lambda: mu.mutual_info(huge(10**10), huge(10**10)),
    "a range": lambda: mu.entropy(range(10**30)),
    "rows of a series": lambda: mu.transfer_entropy(huge(10**10), huge(10**10)),
    "rows of two samples": lambda: mu.divergence(X, huge(10**10)),
    "dimensions": lambda: mu.mutual_info(huge(100, 6000), X),
    "dimensions of a condition": lambda: mu.rank_features(huge(100, 2), X, given=huge(100, 6000)),
    "columns": lambda: mu.rank_features(huge(100, 10**9), X),
    "sparse columns": lambda: mu.rank_features(sparse.coo_array((100, 10**9)), X),
    "cells": lambda: mu.pairwise(huge(10, 60_000)),
    "k": lambda: KSG(k=10**6),
    "k2": lambda: ZhuMixed(k2=10**6),
    "resamples": lambda: mu.independence_test(X, X, n_resamples=10**12),
    "lags": lambda: mu.lagged_mutual_info(X, X, lags=range(10**15)),
    "a lag": lambda: mu.transfer_entropy(X, X, lag=10**30),
    "a window": lambda: mu.transfer_entropy(X, X, theiler=10**400),
    "history": lambda: mu.active_information_storage(X, history=10**12),
    "history of many columns": lambda: mu.transfer_entropy(
        dict(enumerate(huge(100, 3000).T)), X, source_history=5000
    ),
    "history of a condition": lambda: mu.transfer_entropy(X, X, lag=10**11, given=X),
}


@pytest.mark.parametrize("job", PAST_A_LIMIT)
def test_a_job_past_a_limit_is_refused(job):
    with pytest.raises(ValueError, match="limit"):
        PAST_A_LIMIT[job]()


def test_a_search_that_would_take_days_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "COMPARISONS", 10**4)
    with pytest.raises(ValueError, match="100 rows in 3 dimensions"):
        mu.mutual_info(X, X**2, given=np.cos(9 * X), estimator="kde-classical")


def test_sparse_input_is_not_unpacked_past_the_memory():
    with pytest.raises(MemoryError, match="reading x needs at least"):
        mu.mutual_info(sparse.csc_array((10**8, 4000)), X)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
def test_a_job_that_cannot_fit_under_a_cap_is_refused():
    program = """
import resource, numpy as np, psutil
from mutuality import mutual_info
cap = psutil.Process().memory_info().vms + 10**9
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
mutual_info(*np.broadcast_to(0.0, (2, 30_000_000)))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert b"one estimate needs at least 2.04 GB of memory" in done.stderr


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_past_the_limit_is_refused_packed_or_not(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    (path := tmp_path / "table.csv").write_bytes(pack(b"a,b\n" + b"1,2\n" * 10_000))
    result = CliRunner().invoke(app, ["mi", str(path), "-x", "a", "-y", "b"])
    assert result.exit_code == 1
    assert "the limit is 10,000" in result.stderr


def test_a_long_sample_in_parts_keeps_its_value_and_its_invariances(monkeypatch, rng):
    x, noise = rng.normal(size=(2, 30_000))
    y, order = np.round(x**2 + noise, 2), rng.permutation(len(x))
    whole, entropy = mu.mutual_info(x, y), mu.entropy(y)
    monkeypatch.setattr(parts, "_ROWS_PER_PART", 10_000)
    found = mu.mutual_info(x, y)
    assert 0 < abs(found.value - whole.value) < 2 * whole.stderr
    assert found.stderr == pytest.approx(whole.stderr, rel=0.2)
    assert mu.mutual_info(y[order], x[order]).value == pytest.approx(found.value, abs=1e-9)
    assert mu.entropy(y).value == pytest.approx(entropy.value, abs=0.02)


def test_many_categories_are_not_split_into_parts(monkeypatch, rng):
    codes = rng.integers(3000, size=30_000)
    y = np.sin(codes) + rng.normal(size=len(codes)) / 3
    whole = mu.mutual_info(codes, y, categorical="x").value
    monkeypatch.setattr(parts, "_ROWS_PER_PART", 10_000)
    assert mu.mutual_info(codes, y, categorical="x").value == whole


def test_a_network_whose_histories_pass_the_limit_is_refused():
    table = np.random.default_rng(0).normal(size=(8000, 3))
    with pytest.raises(ValueError, match="6,001 columns, and the limit is 5,000"):
        mu.pairwise_transfer_entropy(table, source_history=3000, target_history=3000)
