"""Whole tables to time. Each is (row, column), and its first columns are typical of all."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification


def grouped(columns, n, rng):
    """Columns in groups of ten that share a cause: a tenth of the pairs of 100 are related."""
    causes = rng.normal(size=(n, columns // 10 + 1)).repeat(10, axis=1)[:, :columns]
    return (0.8 * causes + 0.6 * rng.normal(size=(n, columns)))[:, rng.permutation(columns)]


def few_related(columns, n, rng):
    """A tenth of the columns are in such groups, and the others are noise."""
    table = rng.normal(size=(n, columns))
    table[:, rng.permutation(columns)[: columns // 10]] = grouped(columns // 10, n, rng)
    return table


def with_gaps(table, rng):
    return np.where(rng.random(table.shape) < 0.02, np.nan, table)


def with_labels(table):
    """Every fifth column is cut into four categories."""
    frame = pd.DataFrame(table)
    for column in frame.columns[::5]:
        frame[column] = pd.qcut(frame[column], 4, labels=list("cadb")).cat.as_unordered()
    return frame


def single_cells(genes, cells, rng):
    """Counts with 70 to 95% zeros, and each cell's depth. A tenth of the genes mark a cell type."""
    depth = rng.lognormal(0, 0.4, cells)
    means = np.exp(rng.uniform(np.log(0.05), np.log(0.3), genes))
    marks = rng.integers(5, size=(cells, 1)) == rng.integers(50, size=genes)
    rates = depth[:, None] * means * np.where(marks, 3, 1) * rng.gamma(2, 1 / 2, (cells, genes))
    return rng.poisson(rates).astype(np.int32), depth


def madelon(rng, path=None):
    """Features and classes: made by Guyon's recipe, or read from a CSV with the class last."""
    if path:
        table = pd.read_csv(path).to_numpy()
        return table[:, :-1].astype(float), table[:, -1]
    features, classes = make_classification(
        2600,
        500,
        n_informative=5,
        n_redundant=15,
        n_clusters_per_class=16,
        class_sep=1.5,  # so that the 20 real features classify as well as in the real table
        random_state=rng.integers(2**31),
    )
    return np.rint(500 + 30 * features), classes  # the real ones are whole numbers too
