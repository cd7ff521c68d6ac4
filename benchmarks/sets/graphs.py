"""Tables and series whose direct links are known.

Seeds under 100 guided the design of `network` and `transfer_network`. Report on the others.
No draw of `random_functions` did.
"""

import numpy as np

from benchmarks.report import rng_for

SHAPES = (
    lambda u: u,
    lambda u: np.tanh(2 * u),
    lambda u: np.sin(2 * u),
    lambda u: np.minimum(u**2, 6),
    np.abs,
    lambda u: np.exp(-(u**2)),
    lambda u: np.logaddexp(0, 2 * u),
)
KINDS = ("additive", "interacting", "mixed")


def standard(values):
    return (values - values.mean()) / values.std()


def table(kind, columns, rows, seed):
    """A column has up to three parents. "interacting" adds products, maxima and changing spread,
    and "mixed" also labels, flags, counts, skew and rounding."""
    rng = rng_for(kind, columns, rows, seed)
    shown, acting, links = {}, [], set()
    for column in range(columns):
        count = min(column, rng.choice(4, p=[0.15, 0.4, 0.35, 0.1]))
        parents = rng.choice(column, count, replace=False) if count else []
        links |= {frozenset((f"v{parent}", f"v{column}")) for parent in parents}
        values = _child([acting[parent] for parent in parents], kind != "additive", rows, rng)
        shown[f"v{column}"], values = _recorded(values, rng) if kind == "mixed" else (values,) * 2
        acting.append(values)
    return {name: shown[name] for name in rng.permutation(list(shown)).tolist()}, links


def _child(parents, interacts, rows, rng):
    noise = standard(rng.choice([rng.normal, rng.uniform, rng.laplace])(size=rows))
    terms = [rng.uniform(0.6, 1.4) * _effect(parent, rng) for parent in parents]
    form = rng.choice(["sum", "product", "maximum", "spread"]) if interacts else "sum"
    if form == "product" and len(parents) > 1:
        terms[:2] = [terms[0] / 2, terms[1] / 2, standard(np.tanh(terms[0]) * np.tanh(terms[1]))]
    elif form == "maximum" and len(parents) > 1:
        terms[:2] = [1.4 * standard(np.maximum(*terms[:2]))]
    elif form == "spread" and parents:
        noise = noise * np.exp(0.6 * np.tanh(terms.pop()))
    return standard(sum(terms) + rng.uniform(0.5, 1) * noise)


def _effect(parent, rng):
    if parent.dtype.kind == "i":  # each level has an effect of its own
        return standard(rng.permutation(parent.max() + 1)[parent])
    return rng.choice([-1, 1]) * standard(SHAPES[rng.integers(len(SHAPES))](parent))


def _recorded(values, rng):
    """What the table shows, and what acts on the children."""
    form = rng.choice(["number", "number", "skewed", "rounded", "label", "flag", "count"])
    if form in ("label", "flag"):
        cuts = [rng.uniform(0.2, 0.8)] if form == "flag" else [0.15, 0.5, 0.8]
        codes = np.quantile(values, cuts).searchsorted(values)
        return (codes > 0 if form == "flag" else rng.permutation(list("abcd"))[codes]), codes
    if form == "count":
        counts = rng.poisson(np.exp(1 + 1.5 * np.tanh(values / 1.5))).astype(float)
        return counts, standard(np.sqrt(counts))
    values = values.round(1) if form == "rounded" else values
    return np.exp(values) if form == "skewed" else values, values


def random_functions(is_mixed, columns, rows, seed):
    """Columns with many children gain more. Each is a small random neural network of its parents,
    with skewed or heavy noise whose spread varies. Mixed ones also get labels, grades and gaps."""
    rng = rng_for("random functions", is_mixed, columns, rows, seed)
    shown, acting, links, degrees = {}, [], set(), np.ones(columns)
    for column in range(columns):
        count = min(column, rng.integers(1, 3))
        chances = degrees[:column] / degrees[:column].sum()
        parents = rng.choice(column, count, replace=False, p=chances) if count else []
        degrees[parents] += 1
        links |= {frozenset((f"v{parent}", f"v{column}")) for parent in parents}
        values = standard([rng.gumbel(size=rows), rng.standard_t(5, rows)][rng.integers(2)])
        if count:
            inputs = np.column_stack([acting[parent] for parent in parents])
            weights = rng.choice([-1, 1], (count, 6)) * rng.uniform(0.5, 1.5, (count, 6))
            hidden = np.tanh(inputs @ weights + rng.normal(size=6))
            spread = rng.uniform(0.5, 0.9) * np.exp(0.3 * hidden[:, 0])
            values = standard(standard(hidden @ rng.normal(size=6)) + spread * values)
        form = rng.choice(["number", "grade", "label", "gaps"]) if is_mixed else "number"
        if form in ("grade", "label"):
            values = np.quantile(values, np.linspace(0, 1, rng.integers(4, 8))[1:-1]).searchsorted(
                values
            )
        acting.append(standard(values))
        values = np.where(rng.random(rows) < 0.1, np.nan, values) if form == "gaps" else values
        shown[f"v{column}"] = rng.permutation(list("abcdef"))[values] if form == "label" else values
    return {name: shown[name] for name in rng.permutation(list(shown)).tolist()}, links


def coupled(kind, count, steps, seed):
    """Random networks with three parents a series on average, after Novelli et al. (2019).

    "linear" is an autoregression and "logistic" a noisy map. In "curved", parents act through
    bends, products and the spread.
    """
    rng = rng_for(kind, count, steps, seed)
    is_link = (rng.random((count, count)) < 3 / count) & ~np.eye(count, dtype=bool)
    sources, targets = np.nonzero(is_link)
    lags = rng.integers(1, 6, len(sources))
    shares = 1 / np.bincount(targets, minlength=count)[targets]
    forms, series = rng.integers(4, size=len(sources)), rng.random((steps + 200, count))
    for step in range(5, len(series)):
        inputs, last = series[step - lags, sources], series[step - 1]
        noise = rng.normal(size=count)
        if kind == "curved":
            bends = [np.tanh(inputs), np.cos(1.5 * inputs), np.tanh(inputs * last[targets]), 0]
            spread = np.bincount(targets, 0.4 * np.tanh(inputs) * (forms == 3), count)
            drive = np.bincount(targets, 0.6 * np.choose(forms, bends), count)
            series[step] = 0.4 * last + drive + np.exp(spread) * noise
            continue
        mean = 0.5 * last + np.bincount(targets, 0.4 * shares * inputs, count)
        series[step] = (
            mean + 0.1 * noise if kind == "linear" else (4 * mean * (1 - mean) + 0.1 * noise) % 1
        )
    return series[200:], set(zip(sources.tolist(), targets.tolist(), lags.tolist(), strict=True))


def five_series(steps, seed, is_curved=True):
    """The autoregressions of Montalto et al. (2014), in which two links may be squares."""
    x, root = rng_for("five", steps, seed).normal(size=(steps + 200, 5)), np.sqrt(2)
    power = 2 if is_curved else 1
    for t in range(3, len(x)):
        x[t, 0] += 0.95 * root * x[t - 1, 0] - 0.9025 * x[t - 2, 0]
        x[t, 1] += 0.5 * x[t - 2, 0] ** power
        x[t, 2] += -0.4 * x[t - 3, 0]
        x[t, 3] += -0.5 * x[t - 2, 0] ** power + 0.25 * root * (x[t - 1, 3] + x[t - 1, 4])
        x[t, 4] += 0.25 * root * (x[t - 1, 4] - x[t - 1, 3])
    return x[200:], {(0, 1, 2), (0, 2, 3), (0, 3, 2), (3, 4, 1), (4, 3, 1)}


def scores(found, links):
    """Precision, recall and F1."""
    right = len(found & links)
    return right / max(len(found), 1), right / len(links), 2 * right / (len(found) + len(links))
