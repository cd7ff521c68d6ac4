"""Tests whether the residuals of two columns go together, in closed form.

Products of residuals are summed, and each sum is scaled by its own spread, as in Shah and Peters'
(2020) generalised covariance measure. A misfit then matters only if both sides have it.
"""

import math
from functools import lru_cache

import numpy as np
from scipy import fft

from mutuality.arrays import Floats
from mutuality.inference.components import Outcome, between_bins, combined
from mutuality.inference.partialling import Condition, Residuals

# The blocks of products that each component sums, and its weight.
_SHARED = {("lines",): 0.3, ("lines", "modified"): 0.1, ("shapes",): 0.04}
_EACH_WAY = {
    ("lines", "bend"): 0.06,
    ("lines", "bend", "waves"): 0.1,
    ("spread",): 0.04,
    ("spread", "bent spread"): 0.05,
}
_WEIGHT_OF_BINS = 0.02
_MOST_MODIFIED = 4  # of the products of lines
_SPENT = 1e-3  # a product with less variance has a factor of which nothing is left


def test_residuals(x: Residuals, y: Residuals, condition: Condition, x_leads: bool) -> Outcome:
    """If `x_leads`, the rows are a series, and x is not also tried as a function of y."""
    n, lines = condition.n, _products(x.lines, y.lines)
    freedom = min(x.freedom, y.freedom)
    if not len(lines) or freedom <= 0:
        return Outcome(math.nan, math.nan, n)
    ways = [(x, y)] if x_leads else [(x, y), (y, x)]
    blocks = {
        ("lines", -1): lines,
        ("modified", -1): _products(condition.modifiers, lines[:_MOST_MODIFIED]),
        ("shapes", -1): _products(x.shapes, y.shapes),
    }
    for way, (source, target) in enumerate(ways):
        blocks["bend", way] = _products(source.curves[:1], target.lines)
        blocks["waves", way] = _products(source.curves[1:], target.lines)
        blocks["spread", way] = _products(source.lines, target.shapes[:1])
        blocks["bent spread", way] = _products(source.curves[:2], target.shapes[:1])
    masks, weights = _components(tuple(blocks), tuple(map(len, blocks.values())), len(ways))
    products = np.concatenate(list(blocks.values()))
    least = np.full(len(products), float(n))
    if x_leads:
        least = np.maximum(least * memory_factor(x, y), _variances_of_runs(products))
    statistics, freedoms = _chi_squares(products, masks, least)
    of_bins = np.array([_in_bins(*way) for way in ways]).T
    statistics = np.append(statistics * freedom, of_bins[0])
    pvalue, evidence = combined(statistics, np.append(freedoms, of_bins[1]), weights)
    return Outcome(float(pvalue), float(evidence), n)


def memory_factor(x: Residuals, y: Residuals) -> float:
    """By which any memory that both still have widens a sum of products (Bartlett, 1935)."""
    if not (len(x.lines) and len(y.lines)):
        return 1.0
    length = fft.next_fast_len(x.lines.shape[1], real=True)
    first, second = (np.abs(fft.rfft(side.lines[0], length)) ** 2 for side in (x, y))
    return max(float(len(first) * (first @ second) / (first.sum() * second.sum() + 1e-300)), 1.0)


def _products(first: Floats, second: Floats) -> Floats:
    return np.asarray((first[:, None] * second).reshape(-1, first.shape[1]))


@lru_cache(1024)
def _components(
    blocks: tuple[tuple[str, int], ...], sizes: tuple[int, ...], ways: int
) -> tuple[Floats, Floats]:
    """Which products each one sums, and the weights, with those of the bins last."""
    masks, weights = [], []
    for way in range(-1, ways):
        for names, weight in (_SHARED if way < 0 else _EACH_WAY).items():
            are_summed = [name in names and own in (-1, way) for name, own in blocks]
            masks.append(np.repeat(are_summed, sizes))
            weights.append(weight if way < 0 else weight * 2 / ways)
    return np.array(masks, np.float64), np.array(weights + [_WEIGHT_OF_BINS] * ways)


def _chi_squares(products: Floats, masks: Floats, least: Floats) -> tuple[Floats, Floats]:
    """Products that go together leave their sum less freedom (Satterthwaite, 1946)."""
    n, sums = products.shape[1], products.sum(axis=1)
    covariances = products @ products.T - np.outer(sums, sums / n)
    shown = covariances.diagonal()
    # Rare values may show too little spread, so it is never less than independent rows give.
    variances = np.maximum(shown, n)
    overlaps = covariances**2 / np.outer(variances, variances)
    overlaps.flat[:: len(sums) + 1] = 1
    masks = masks * (shown + sums**2 / n > _SPENT * n)
    counts = masks.sum(axis=1)
    scales = np.maximum(((masks @ overlaps) * masks).sum(axis=1) / np.maximum(counts, 1), 1)
    return masks @ (sums**2 / np.maximum(variances, least)) / scales, counts / scales


def _variances_of_runs(products: Floats) -> Floats:
    """Of the sums, from runs of rows, which also hold a memory of the spread.

    They are lowered by a standard error, so that their noise costs no power.
    """
    n = products.shape[1]
    count = min(2 * math.isqrt(n), n)
    runs = products[:, : n - n % count].reshape(len(products), count, -1).mean(axis=2)
    return np.asarray(runs.var(axis=1) * n**2 / count / (1 + math.sqrt(2 / count)))


def _in_bins(source: Residuals, target: Residuals) -> tuple[Floats, Floats]:
    """Structure that is too fine for the waves."""
    lines = target.lines[0]
    squares = lines * lines
    powers = None, lines, squares, squares * squares
    return between_bins(*(np.bincount(source.bins, one)[:, None] for one in powers))  # type: ignore[arg-type]
