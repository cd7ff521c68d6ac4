"""The calls that are timed. Each takes a draw of x, y and perhaps z, one row per observation."""

import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import ennemi
import numpy as np
from scipy.stats import gaussian_kde
from sklearn.covariance import MinCovDet
from sklearn.feature_selection import mutual_info_regression
from tigramite.independence_tests.cmiknn import CMIknn

import mutuality as mu
from mutuality.models.scatter import fit_scatter
from mutuality.parallel import Workers

K, LAGS = 4, range(-10, 20)


def our_ksg(x, y, z=None):
    return mu.mutual_info(x, y, given=z, estimator="ksg")


def our_default(x, y):
    return mu.mutual_info(x, y)


def our_test(x, y, z=None, **settings):
    return mu.independence_test(x, y, given=z, **{"n_resamples": 199} | settings).pvalue


def our_kernel(x, y):
    return mu.mutual_info(x, y, estimator="kde-classical")


def our_mcd(x, y):
    with Workers() as workers:
        return fit_scatter(np.array([x, y]), "mcd", np.random.default_rng(0), workers)


def sklearn_ksg(x, y):
    return mutual_info_regression(x[:, None], y, n_neighbors=K)  # n_jobs only spreads features


def sklearn_mcd(x, y):
    return MinCovDet(random_state=0).fit(np.column_stack([x, y]))


def ennemi_ksg(x, y, z=None):
    return ennemi.estimate_mi(y, x, k=K, cond=z)


def our_scan(x, y, z=None, theiler="auto"):
    settings = {"estimator": "ksg", "theiler": theiler, "progress": False}
    return mu.lagged_mutual_info(x, y, lags=LAGS, given=z, **settings)


def ennemi_scan(x, y, z=None):
    return ennemi.estimate_mi(y, x, lag=list(LAGS), k=K, cond=z)


def our_transfer(x, y):
    return mu.transfer_entropy(x, y, source_history=1, target_history=1, estimator="ksg")


def ennemi_transfer(x, y):
    return ennemi.estimate_mi(y, x, lag=1, k=K, cond=y, cond_lag=1)


def tigramite_transfer(x, y):
    return tigramite_ksg(x[:-1], y[1:], y[:-1])


def tigramite_ksg(*variables):
    test = CMIknn(knn=K, transform="standardize", workers=-1)
    return test.get_dependence_measure(*as_tigramite_array(variables))


def tigramite_test(*variables, resamples=199, **settings):
    """The p-value, with ties and the data's own value counted."""
    test = CMIknn(sig_samples=resamples, sig_blocklength=1, seed=0, **settings)
    array, roles = as_tigramite_array(variables)
    value = test.get_dependence_measure(array, roles)
    null = test.get_shuffle_significance(array, roles, value, return_null_dist=True)[1]
    return (1 + np.sum(null >= value)) / (1 + resamples)


def as_tigramite_array(variables):
    blocks = [np.atleast_2d(variable.T).astype(float) for variable in variables]
    return np.vstack(blocks), np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])


def scipy_kernel(x, y):
    joint, of_x, of_y = (np.log(gaussian_kde(u)(u)) for u in (np.array([x, y]), x, y))
    return np.mean(joint - of_x - of_y)


def in_python(call):
    """A function from draws to the seconds that `call` takes on each."""

    def seconds(draw):
        start = time.perf_counter()
        call(*draw)
        return time.perf_counter() - start

    return lambda draws: [seconds(draw) for draw in draws]


def in_r(package):
    """The same for an R package, timed inside R. None if it is not installed."""
    rscript = shutil.which("Rscript")
    probe = [rscript, "-e", f"library({package})"]
    if rscript and subprocess.run(probe, capture_output=True, check=False).returncode == 0:
        return partial(_seconds_in_r, rscript, package)
    return None


def _seconds_in_r(rscript, package, draws):
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "draws"
        np.array(draws).tofile(data)
        script = Path(__file__).with_name("peers.R")
        command = [rscript, script, package, data, *map(str, np.shape(draws)[::-1])]
        output = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    return [float(line) for line in output.split()]
