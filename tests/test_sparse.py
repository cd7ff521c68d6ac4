"""Sparse matrices and AnnData give what the dense table gives."""

import json
import subprocess
import sys
import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from typer.testing import CliRunner

import mutuality as mu
from mutuality.cli.app import app
from mutuality.data import dataset
from mutuality.data.handling import Handling
from mutuality.data.tables import read_table
from mutuality.parallel import Workers
from mutuality.sklearn import MutualInfoSelector, mutual_info_classif, mutual_info_regression

RNG = np.random.default_rng(0)
DEPTH, KIND = RNG.lognormal(size=200), RNG.choice(["B", "T", "NK"], 200)
COUNTS = RNG.poisson(0.5 * DEPTH[:, None] * (1 + 3 * np.outer(KIND == "B", [0, 1, 0, 0])))
AWKWARD = np.column_stack(
    [
        COUNTS[:, :2],
        RNG.normal(size=200) * (COUNTS[:, 0] > 0),  # on both sides of zero
        np.where(DEPTH > 3, np.nan, COUNTS[:, 2]),
        np.where(COUNTS[:, 3] > 4, -999, COUNTS[:, 3]),
        DEPTH,  # no zero
        np.zeros(200),
        np.full(200, np.nan),
        np.where(np.arange(200) == 150, np.inf, COUNTS[:, 0]),
    ]
)
GENES = ["CD3", "CD19", "LYZ", "NKG7"]


def cells(matrix=sparse.csr_matrix):
    obs = pd.DataFrame({"depth": DEPTH, "kind": pd.Categorical(KIND)}).rename(index=str)
    return anndata.AnnData(matrix(COUNTS.astype(np.float32)), obs, pd.DataFrame(index=GENES))


def assert_same(found, expected):
    assert found.notes == expected.notes
    for (name, own), other in zip(
        found.to_dict().items(), expected.to_dict().values(), strict=True
    ):
        assert own == pytest.approx(other, abs=1e-10), name


def test_unpacked_columns_are_those_of_the_dense_table():
    packed, dense = (
        read_table(table, KIND, None, Handling(categorical=[1]), Workers(1)).dataset
        for table in (sparse.coo_array(AWKWARD), AWKWARD)
    )
    assert (packed.level_counts == dense.level_counts).all()
    columns = np.array([9, 0, 1, 2, 3, 5, 6, 7, 8])
    packed, dense = packed.take(columns), dense.take(columns)
    for name in ("names", "problems", "present", "codes", "is_tied", "is_smooth", "is_category"):
        np.testing.assert_equal(getattr(packed, name), getattr(dense, name))
    for column, count in enumerate(dense.present):
        assert (packed.ascending[column, :count] == dense.ascending[column, :count]).all()
        assert (np.diff(packed.codes[column, packed.order[column, :count]]) >= 0).all()
        assert sorted(packed.order[column, :count]) == sorted(dense.order[column, :count])


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"estimator": "ksg", "given": DEPTH, "targets": KIND},
        {"estimator": "counts", "categorical": [0, 1], "given": 4, "test": True, "targets": 1},
        {"estimator": "gaussian", "period": {2: 3.0}},
        {"estimator": "counts", "duplicates": "drop", "targets": [0, 1]},
    ],
    ids=", ".join,
)
def test_a_matrix_equals_that_of_the_dense_table(settings):
    found = mu.pairwise(sparse.csr_array(AWKWARD), **settings)
    expected = mu.pairwise(AWKWARD, **settings)
    assert_same(found, expected)
    assert any("first at position 150" in note for note in found.notes)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr"])
@pytest.mark.parametrize("kind", ["array", "matrix"])
def test_any_format(form, kind):
    table = getattr(sparse, f"{form}_{kind}")(COUNTS)
    assert_same(*(mu.pairwise(one, estimator="counts") for one in (table, COUNTS)))


def test_repeated_unsorted_and_explicit_entries_are_read_and_left_as_they_are(rng):
    parts = rng.integers(3, size=600).astype(float), rng.integers(200, size=600), [0, 300, 600]
    table = sparse.csc_array(tuple(map(np.array, parts)), shape=(200, 2))
    assert_same(*(mu.pairwise(one, estimator="counts") for one in (table, table.toarray())))
    for kept, original in zip((table.data, table.indices, table.indptr), parts, strict=True):
        assert (kept == original).all()


def test_booleans_and_sparse_targets():
    flags = COUNTS > 0
    found = mu.rank_features(sparse.csr_array(flags), sparse.coo_array(flags[:, 0]))
    assert_same(found, mu.rank_features(flags, flags[:, 0]))
    assert found.strength[0] == 1
    single = mu.mutual_info(sparse.csr_array(flags)[:, [0]], flags[:, 0])
    assert single.value == pytest.approx(found.values[0], rel=1e-12)  # summed in another order


def test_selection_equals_that_of_the_dense_table():
    found, expected = (mu.select_features(u, KIND, 2) for u in (sparse.csr_array(COUNTS), COUNTS))
    assert_same(found, expected)
    assert found.features[0] == 1


def test_bad_sparse_input_is_named():
    table = sparse.csr_array(AWKWARD)
    with pytest.raises(ValueError, match="x has 200 rows but y has 199"):
        mu.rank_features(table, DEPTH[1:])
    row = np.isnan(AWKWARD[:, 3]).argmax()
    with pytest.raises(ValueError, match=f"column 3 has a missing value, first at position {row}"):
        mu.pairwise(table, nan_policy="raise")
    with pytest.raises(ValueError, match="no columns"):
        mu.pairwise(sparse.csr_array((5, 0)))
    assert "complex" in mu.pairwise(sparse.csr_array(COUNTS * 1j)).reasons[0, 1]


@pytest.mark.parametrize(
    "call",
    [
        lambda table, y: mu.rank_features(table, y, estimator="gaussian", workers=1).to_dict(),
        lambda table, y: MutualInfoSelector(1, estimator="gaussian", n_jobs=1).fit(table, y),
    ],
)
def test_a_sparse_table_is_never_dense_as_a_whole(call, rng, monkeypatch):
    monkeypatch.setattr(dataset, "_MOST_VALUES", 20_000)
    table, target = sparse.random_array((4000, 400), density=0.01, rng=rng), rng.normal(size=4000)
    call(table.tocsc()[:, :40], target)  # imports and compiling are not to count
    tracemalloc.start()
    call(table, target)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 4000 * 400 / 2


@pytest.mark.parametrize("matrix", [np.asarray, sparse.csr_matrix, sparse.csc_array])
def test_anndata_is_its_x_with_obs_beside_it(matrix):
    data, frame = cells(matrix), pd.DataFrame(COUNTS, columns=GENES)
    assert_same(mu.pairwise(data, estimator="ksg"), mu.pairwise(frame, estimator="ksg"))
    frame = frame.assign(kind=KIND, depth=DEPTH)
    settings = {"given": ["depth", "LYZ"], "estimator": "ksg"}
    found = mu.rank_features(data, "kind", **settings)
    assert_same(found, mu.rank_features(frame, "kind", **settings))
    assert (found.features[0], len(found.features)) == ("CD19", 3)
    assert mu.rank_features(data[:150], data.obs.kind[:150]).n.tolist() == [150] * 4


def test_anndata_raw_and_on_disk(tmp_path):
    data = cells()
    data.raw = data
    data.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    for other in (data.raw, backed):
        assert_same(*(mu.pairwise(one, estimator="counts") for one in (other, data)))
    backed.file.close()


def test_bad_anndata_is_named():
    data = cells()
    with pytest.raises(ValueError, match="Did you mean 'kind'"):
        mu.rank_features(data, "kinds")
    data.obs["LYZ"] = 1
    with pytest.raises(ValueError, match="'LYZ' is both in obs and in var_names"):
        mu.rank_features(data, "LYZ")
    with pytest.raises(ValueError, match="has no X"):
        mu.pairwise(anndata.AnnData(obs=data.obs))


def test_anndata_is_not_imported():
    program = "import sys, mutuality.cli.job; print('anndata' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"False"


def test_scikit_learn_takes_both():
    data, table = cells(), sparse.coo_array(COUNTS)
    expected = mutual_info_classif(COUNTS, KIND)
    assert mutual_info_classif(table, KIND) == pytest.approx(expected)
    assert mutual_info_classif(data, "kind") == pytest.approx(expected)
    expected = mutual_info_regression(COUNTS, COUNTS[:, 2])
    assert mutual_info_regression(data, "LYZ") == pytest.approx(expected)
    selector = MutualInfoSelector(1)
    assert (selector.fit_transform(data, "kind").toarray() == COUNTS[:, [1]]).all()
    assert selector.get_feature_names_out().tolist() == ["CD19"]
    with pytest.raises(ValueError, match="var_names"):
        selector.transform(data[:, ::-1])
    assert selector.fit(table, KIND).selection_.indices == [1]


@pytest.fixture
def command(tmp_path):
    data = cells()
    data.layers["flags"] = COUNTS > 0
    data.write_h5ad(path := tmp_path / "cells.h5ad")
    return lambda name, *rest: CliRunner().invoke(app, [name, str(path), *rest])


def test_the_command_line_reads_h5ad(command):
    def records(*arguments):
        return pd.DataFrame(json.loads(command(*arguments, "--format", "json").stdout))

    found = records("rank", "--target", "kind", "--given", "depth", "--top", "2")
    expected = mu.rank_features(cells(), "kind", given="depth").to_frame(top=2)
    assert (found[["feature", "value"]] == expected[["feature", "value"]]).all(axis=None)
    found = records("matrix", "--layer", "flags")
    assert found.value.tolist() == mu.pairwise(COUNTS > 0).to_long().value.tolist()
    assert "kind" in command("matrix", "--columns", "kind,CD19").stdout
    assert "strength" in command("mi", "-x", "CD3", "-y", "depth").stdout
    assert command("te", "--columns", "CD3,LYZ", "--estimator", "gaussian").exit_code == 0
    gappy = command("matrix", "--columns", "CD3,LYZ", "--missing", "0", "--format", "json")
    assert json.loads(gappy.stdout)[0]["n"] == (COUNTS[:, [0, 2]] > 0).all(axis=1).sum()
    assert str((COUNTS[:, [0, 2]] == 0).sum()) in gappy.stderr


@pytest.mark.usefixtures("command")
def test_the_real_command_lets_anndata_import_pandas(tmp_path):
    arguments = [sys.executable, "-m", "mutuality", "rank", tmp_path / "cells.h5ad"]
    done = subprocess.run([*arguments, "--target", "kinds"], capture_output=True, check=False)
    assert b"Did you mean 'kind'" in done.stderr


def test_the_command_line_says_what_is_wrong_with_h5ad(command, tmp_path, monkeypatch):
    assert "For --layer it has X, flags" in command("matrix", "--layer", "raw").stderr
    assert "--transpose" in command("matrix", "--transpose").stderr
    (tmp_path / "cells.h5ad").write_text("a,b\n")
    assert "not a whole AnnData file" in command("matrix").stderr
    monkeypatch.setitem(sys.modules, "anndata", None)
    assert "pip install 'mutuality[anndata]'" in command("matrix").stderr
