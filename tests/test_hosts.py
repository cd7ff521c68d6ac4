"""The places that people run it from: threads, forks, workers, and odd installs."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
from typer.testing import CliRunner

import mutuality as mu
from mutuality.cli.app import app
from mutuality.parallel import Workers

SUM = """
import numpy as np
from mutuality.kernels.gaussian_sums import gaussian_sums
from mutuality.parallel import Workers
print(round(gaussian_sums(np.zeros((1, 1)), Workers(1))[0], 3))
"""


def measure(seed):
    x, noise, z = np.random.default_rng(seed).normal(size=(3, 20_000))
    y = np.sin(3 * x) + noise / 5
    return [
        mu.mutual_info(x, y).value,
        mu.mutual_info(x[:200], y[:200], given=z[:200]).value,
        mu.mutual_info(x, y, given=z, estimator="ksg").value,
        mu.pairwise({"x": x, "y": y.round(1), "z": z}).values[0, 1],
    ]


def test_several_threads_at_once_get_what_each_would_alone():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(measure, range(4))) == list(map(measure, range(4)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_in_the_middle_of_a_call_works():
    expected, done = measure(0), threading.Event()
    x = np.random.default_rng(0).normal(size=50_000)

    def keep_busy():
        while not done.is_set():
            mu.mutual_info(x, x.round(1) ** 2)

    busy = threading.Thread(target=keep_busy)
    busy.start()
    try:
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(measure, [0, 0]).get(timeout=120) == [expected] * 2
    finally:
        done.set()
        busy.join()


def threads_of_a_call():
    with Workers() as workers:
        return workers.count


def test_joblib_workers_share_the_cores():
    cores = joblib.cpu_count()
    counts = joblib.Parallel(max(cores, 2))(joblib.delayed(threads_of_a_call)() for _ in "ab")
    assert counts == [1, 1]


def test_calls_in_several_threads_share_the_cores():
    alone = threads_of_a_call()
    with Workers():
        assert threads_of_a_call() == max(alone // 2, 1)


UNREACHED = """
import gc, importlib, pkgutil, mutuality as mu
from mutuality import kernels
from mutuality.kernels.jit import KERNELS
mu.warmup()
for module in pkgutil.walk_packages(kernels.__path__, "mutuality.kernels."):
    importlib.import_module(module.name)
kinds = type(KERNELS[0]), type(KERNELS[0].body)
compiled = [one for one in gc.get_objects() if type(one) in kinds]
called = {name for one in compiled for name in one.py_func.__code__.co_names}
print(*({one.__name__ for one in KERNELS if not one.signatures} - called))
"""


def test_warmup_reaches_every_kernel():
    """In a fresh process. A kernel that only kernels call is loaded inside them, unseen."""
    done = subprocess.run(
        [sys.executable, "-c", UNREACHED], capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == []


def test_the_warmup_command():
    assert CliRunner().invoke(app, ["warmup"]).exit_code == 0


@pytest.fixture
def run_copy(tmp_path):
    source, ignore = Path(mu.__file__).parent, shutil.ignore_patterns("__pycache__")
    shutil.copytree(source, tmp_path / "mutuality", ignore=ignore)

    def run(**settings):
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": ""} | settings
        done = subprocess.run(
            [sys.executable, "-c", SUM], env=environment, capture_output=True, text=True, check=True
        )
        return float(done.stdout), done.stderr

    return run


def test_an_upgrade_compiles_anew_and_says_so_once(run_copy, tmp_path):
    assert run_copy()[0] == 1
    assert run_copy() == (1, "")
    helper = tmp_path / "mutuality" / "kernels" / "decay.py"  # in another file than its kernel
    helper.write_text(
        helper.read_text("utf-8").replace("return power", "return power * 2.0"), "utf-8"
    )
    value, said = run_copy()
    assert value == 2
    assert said.count("is compiling") == 1


def test_it_runs_with_nowhere_to_keep_its_kernels(run_copy, tmp_path):
    for folder in [path for path in tmp_path.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()  # a file in the way stops even the superuser
    blocked = str(tmp_path / "mutuality" / "__pycache__")
    value, said = run_copy(HOME=blocked, XDG_CACHE_HOME=blocked)
    assert value == 1
    assert "NUMBA_CACHE_DIR" in said
