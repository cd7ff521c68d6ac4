import json
import os
import signal

import numpy as np
import pytest
from distributed import Client, LocalCluster
from typer.testing import CliRunner

import mutuality as mu
from mutuality.cli.app import app
from mutuality.engine import running
from tests.test_cli import PENGUINS
from tests.test_tables import assorted

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")
SETTINGS = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
SETTINGS["scheduler_kwargs"] = {"dashboard": False}


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **SETTINGS) as cluster,
        Client(cluster) as one,
    ):
        yield one


def test_a_cluster_gives_the_same_bits(client):
    table = assorted(500)[["a", "b", "square", "tied", "gappy", "label"]]
    assert (
        mu.pairwise(table, test=True, client=client).to_dict()
        == mu.pairwise(table, test=True).to_dict()
    )


def test_direct_links_are_the_same_too(client, rng):
    table = rng.normal(size=(300, 4)).cumsum(axis=1)
    table[1:, 3] += table[:-1, 0]
    for function in (mu.network, mu.transfer_network):
        there, here = (function(table, estimator="ksg", client=one) for one in (client, None))
        assert there.edges
        assert there.to_dict() == here.to_dict()


def test_a_network_of_series_is_the_same_too(client):
    table = assorted(300)[["a", "walk", "gappy"]]
    there, here = (
        mu.pairwise_transfer_entropy(table, estimator="ksg", client=one) for one in (client, None)
    )
    assert there.to_dict() == here.to_dict()


def test_the_command_line_reaches_a_scheduler(client):
    def run(*extra):
        arguments = ["rank", str(PENGUINS), "--target", "sex", "--format", "json", *extra]
        return json.loads(CliRunner().invoke(app, arguments).stdout)

    assert run("--scheduler", client.scheduler.address) == run()


def test_a_worker_of_another_version_is_refused(client, monkeypatch):
    monkeypatch.setattr(mu, "__version__", "0.0.1")
    with pytest.raises(ImportError, match=r"a worker has mutuality .* the caller has 0\.0\.1"):
        mu.pairwise(assorted(100)[["a", "b"]], estimator="ksg", client=client)


def test_an_adaptive_cluster_may_start_without_workers():
    table = assorted(100)[["a", "b", "square"]]
    with LocalCluster(n_workers=0, **SETTINGS) as cluster, Client(cluster) as client:
        cluster.adapt(minimum=0, maximum=1, interval="50 ms")
        assert not client.nthreads()
        there = mu.pairwise(table, estimator="ksg", client=client)
    assert there.to_dict() == mu.pairwise(table, estimator="ksg").to_dict()


def test_a_worker_may_die_midway(client, monkeypatch):
    table = np.random.default_rng(0).normal(size=(3000, 40))
    expected = mu.pairwise(table).values
    victims = list(client.run(os.getpid).values())[:1]
    run = running.stream_on_cluster

    def kill_after_the_first_tile(done):
        while victims:
            os.kill(victims.pop(), signal.SIGKILL)

    monkeypatch.setattr(
        running, "stream_on_cluster", lambda *a: run(*a[:3], kill_after_the_first_tile)
    )
    np.testing.assert_array_equal(mu.pairwise(table, client=client).values, expected)
    assert not victims
