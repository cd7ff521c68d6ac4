import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import signal, sparse

import mutuality as mu
from mutuality import limits
from tests.test_cli_tables import records, run


def pairs(net):
    return {"".join(sorted(edge)) for edge in net.edges}


def diamond(rng, n=800):
    """With gaps, ties and a label that has a rare level."""
    a, *e = rng.normal(size=(6, n))
    b, c = a**2 + e[0], np.digitize(a + e[1], [-1, 0.5, 3.2])
    d = np.tanh(b) * np.array([-1, 2, 1, 0])[c] + c + e[2] / 2
    b = np.where(rng.random(n) < 0.1, np.nan, b)
    labels = np.array(list("wxyz"))[c]
    return pd.DataFrame({"a": a, "b": b, "c": labels, "d": d.round(2), "e": d + e[3], "f": e[4]})


def chain(rng, n=600):
    x, y, z = rng.normal(size=(3, n))
    x = signal.lfilter([1], [1, -0.5], x)
    y[2:] += x[:-2] ** 2 / 2
    z[1:] -= y[:-1]
    return pd.DataFrame({"x": x, "y": y, "z": z})


CHAIN = {("x", "y", 2), ("y", "z", 1)}


def test_only_direct_links_are_kept_in_any_order(rng):
    table = diamond(rng)
    net = mu.network(table)
    assert pairs(net) == {"ab", "ac", "bd", "cd", "de"}
    assert (net.explained_by("e", "b"), net.explained_by("a", "f")) == (["d"], [])
    assert set(net.explained_by("a", "d")) == {"b", "c"}
    other = mu.network(table.iloc[rng.permutation(len(table)), ::-1], workers=1)
    assert other.pvalues == pytest.approx(net.pvalues, rel=1e-3)
    assert "ad" in pairs(mu.network(table, max_given=1))
    with pytest.raises(ValueError, match="have an edge"):
        net.explained_by("b", "a")


def test_an_edge_has_the_numbers_of_the_single_calls(rng):
    a, u, v = rng.normal(size=(3, 500))
    table = pd.DataFrame({"a": a, "b": a + u, "c": v - a - u})
    net = mu.network(table, estimator="ksg", base=2)
    for edge in net.to_long().itertuples():
        one = mu.mutual_info(
            table[edge.x], table[edge.y], given=table[edge.given], estimator="ksg", base=2
        )
        assert (edge.value, edge.stderr) == pytest.approx((one.value, one.stderr))
        assert edge.pvalue == mu.IndependenceTester(table).pvalue(edge.x, edge.y, edge.given)
    assert dict(zip(net.edges, np.sign(net.trend), strict=True)) == {("a", "b"): 1, ("b", "c"): -1}
    assert net.to_networkx().edges[net.edges[0]]["value"] == net.values[0]


def test_copies_and_functions_lose_no_link_and_invent_none(rng):
    a, e = rng.normal(size=(2, 600))
    k = rng.integers(6, size=600)
    assert pairs(mu.network({"a": a, "b": 2 * a, "y": a + e})) == {"ab", "ay", "by"}
    assert pairs(mu.network({"k": k, "h": k // 3, "y": k + e})) == {"hk", "ky"}
    net = mu.network({"a": a, "b": (1.8 * a + 32).round(1), "y": a + e})
    assert pairs(net) in ({"ab", "ay"}, {"ab", "by"})
    assert "cannot tell" in net.notes[-1]


def test_columns_that_nearly_fix_an_end_do_not_take_its_link(rng):
    for _ in range(5):
        x, u, v, w, e = rng.normal(size=(5, 500))
        parts = {"x": x, "a": u, "b": x - u + v / 30, "y": x + e}
        assert {pair for pair in pairs(mu.network(parts)) if "y" in pair} == {"xy"}
        copies = {"x": x, "a": x + u / 50, "b": x + v / 50, "w": w, "y": np.abs(x) + w + e / 2}
        assert len(pairs(mu.network(copies)) & {"xy", "ay", "by"}) == 1


def test_the_set_that_explains_is_found_among_many_neighbours(rng):
    causes, (u, v) = rng.normal(size=(8, 1500)), rng.normal(size=(2, 1500))
    shared = causes[0] + causes[1] ** 2
    table = dict(enumerate(causes)) | {"x": shared + causes[2:5].sum(axis=0) + u}
    table["y"] = shared + causes[5:].sum(axis=0) + v
    assert mu.network(table).explained_by("x", "y") == [0, 1]


def test_long_tables_are_estimated_on_a_sample_and_faint_links_by_their_test(rng):
    z, u, v, w = rng.normal(size=(4, 8000))
    table = {"z": z, "a": z + u, "b": 2 * z + u + v, "c": z + u / 7 + w}
    found = mu.network(table).to_long().set_index(["x", "y"])
    strong, faint = found.loc["a", "b"], found.loc["a", "c"]
    assert (strong.n, faint.n, faint.lower_bound) == (2000, 8000, True)
    assert strong.value == pytest.approx(np.log(2) / 2, abs=3 * strong.stderr)
    assert 0.002 < faint.value < np.log1p(1 / 49) / 2 + 2 * faint.stderr


def test_long_walks_are_estimated_on_runs_of_their_changes(rng):
    walks = rng.normal(size=(4000, 3)).cumsum(axis=1).cumsum(axis=0)
    found = mu.network(walks).to_long().set_index(["x", "y"]).loc[1, 2]
    assert found.n > 1500
    assert found.value == pytest.approx(np.log(2) / 2, abs=3 * found.stderr)


def test_a_column_of_gaps_explains_nothing(rng):
    a, u, v = rng.normal(size=(3, 3000))
    few = np.where(np.arange(3000) < 60, a + v / 5, np.nan)
    assert "ab" in pairs(mu.network({"a": a, "b": a + 1.2 * u, "c": few}))


def test_many_unrelated_columns_have_no_edges(rng):
    assert len(mu.network(rng.normal(size=(400, 80))).edges) <= 1


def test_sparse_counts_with_sources_and_a_depth(rng):
    depth = np.exp(rng.normal(size=(1000, 1)) / 2)
    factors = rng.poisson(depth * rng.exponential(size=(1000, 2)))
    counts = np.c_[rng.poisson(depth * (1 + factors[:, [0, 0, 1]]) / 3), factors]
    net = mu.network(sparse.csr_array(counts), sources=[3, 4], given=depth)
    assert set(net.edges) == {(3, 0), (3, 1), (4, 2)}


def test_groups_and_series_make_no_edges(rng):
    group = np.arange(600) // 20
    level, trait = rng.normal(size=(2, 30))[:, group]
    a, b, c = level + rng.normal(size=(3, 600))
    table = {
        "g": group,
        "a": a,
        "b": b,
        "c": a + c,
        "t": trait,
        "w": 3 * trait + rng.normal(size=600),
    }
    assert pairs(mu.network(table, groups="g")) == {"ac", "tw"}
    a, b, c = signal.lfilter([1], [1, -0.9], rng.normal(size=(3, 600)))
    table = pd.DataFrame({"t": pd.date_range("2020", periods=600), "a": a, "b": b, "c": a + c})
    assert pairs(mu.network(table)) == {"ac"}


def test_parents_come_with_their_lags_through_gaps_and_labels(rng):
    table = chain(rng)
    net = mu.transfer_network(table, level=0.01)
    assert set(net.edges) == CHAIN
    assert net.values[net.edges.index(("y", "z", 1))] == pytest.approx(
        np.log(table.z.var()) / 2, abs=0.1
    )
    table["z"] = np.where(table.z > 0, "up", "down")
    assert set(mu.transfer_network(table.mask(rng.random(table.shape) < 0.05)).edges) == CHAIN
    assert mu.transfer_network(table, given="x").edges == [("y", "z", 1)]
    assert mu.transfer_network(table, sources=["x", "z"], max_lag=2).edges[0] == ("x", "y", 2)


def test_a_follower_does_not_drive_an_oscillator(rng):
    x = signal.lfilter([1], [1, -1.34, 0.9], rng.normal(size=1000))
    y = np.append(0, x[:-1]) + rng.normal(size=1000) / 3
    assert mu.transfer_network({"x": x, "y": y}, max_lag=1).edges == [("x", "y", 1)]


def test_trends_walks_and_trials_make_no_parents(rng):
    table, steps = chain(rng), np.arange(600)
    grown = table + np.c_[steps / 20, (steps / 100) ** 2, -steps / 30]
    assert set(mu.transfer_network(grown).edges) == CHAIN
    u, v, e = rng.normal(size=(3, 600))
    walks = {"u": u.cumsum(), "v": v.cumsum(), "w": np.r_[0, 0, u.cumsum()[:-2]] + e}
    assert mu.transfer_network(walks).edges == [("u", "w", 2)]
    response = 4 * np.exp(-((np.arange(40)[:, None] - [10, 14, 12]) ** 2) / 8)
    trials = [chain(rng, 40) + response + rng.normal(size=3) for _ in range(30)]
    assert set(mu.transfer_network(trials).edges) == CHAIN


def test_shared_cycles_make_no_parents(rng):
    turns = 2 * np.pi * np.arange(1200)[:, None]
    cycles = 3 * np.sin(turns / 24 + [0, 1, 2]) + 2 * np.sin(turns / 9.3 + [2, 0, 1])
    net = mu.transfer_network(chain(rng, 1200) + cycles)
    assert set(net.edges) == CHAIN
    assert "24, 9.3 steps" in net.notes[-1]


@pytest.mark.parametrize(
    ("function", "rows", "keywords", "message"),
    [
        (mu.network, 0, {}, "too few rows"),
        (mu.network, 50, {"sources": ["X"]}, "Did you mean 'x'"),
        (mu.network, 50, {"level": 5}, "between 0 and 1"),
        (mu.network, 50, {"max_given": 99}, "the limit is 10"),
        (mu.transfer_network, 50, {"max_lag": 45}, "smaller max_lag"),
        (mu.transfer_network, 50, {"max_lag": 10**6}, "the limit is 1,000"),
    ],
)
def test_bad_arguments_are_named(rng, function, rows, keywords, message):
    with pytest.raises(ValueError, match=message):
        function(chain(rng)[:rows], **keywords)


def test_too_many_dependent_pairs_are_refused(rng, monkeypatch):
    monkeypatch.setattr(limits, "DEPENDENT_PAIRS", 2)
    with pytest.raises(ValueError, match="name the sources"):
        mu.network(diamond(rng))


def test_the_picture_names_every_column_as_text(rng):
    table = chain(rng).set_axis(["$\\bad$", "y", "z"], axis=1).assign(w=rng.normal(size=600))
    ax = mu.transfer_network(table, level=0.001, estimator="gaussian").plot(Figure().subplots())
    ax.figure.savefig(io.BytesIO())
    assert {"$\\bad$", "y", "z", "1", "2"} <= {text.get_text() for text in ax.texts}
    assert ax.get_title() == "no edge: w"
    assert mu.network(table[["y", "w"]]).plot(Figure().subplots()).get_title() == "no edge: y, w"


def test_the_command_writes_both_kinds(rng, tmp_path):
    table = chain(rng).assign(w=lambda u: u.z + rng.normal(size=600))
    table.rename(columns={"y": "<y&é>"}).to_csv(path := tmp_path / "series.csv", index=False)
    quick = path, "--estimator", "gaussian"
    found = records("network", *quick, "--source", "W")
    assert found[["x", "y"]].to_numpy().tolist() == [["w", "z"]]
    run(
        "network",
        *quick,
        "--directed",
        "--exclude",
        "w",
        "--level",
        0.01,
        "-o",
        tmp_path / "net.graphml",
    )
    graph = nx.read_graphml(tmp_path / "net.graphml")
    assert set(graph.edges(data="lag")) == {("x", "<y&é>", 2), ("<y&é>", "z", 1)}
    assert "--directed" in run("network", path, "--max-lag", 3, code=2).stderr
    assert "GraphML" in run("matrix", path, "--format", "graphml", code=2).stderr
