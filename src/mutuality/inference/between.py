"""The test of a trait of whole groups, in which each group is one case, whatever its size."""

import numpy as np

from mutuality.arrays import Floats, Integers
from mutuality.data.batch import Batch
from mutuality.data.dataset import Dataset
from mutuality.data.groups import groups_on, is_constant_within
from mutuality.data.needs import Needs
from mutuality.data.prepare import prepare
from mutuality.inference.conditioning import explaining_basis
from mutuality.inference.correlations import Correlations, whitened
from mutuality.inference.functions import Functions, Tier, functions_of
from mutuality.inference.nulls import Permutations
from mutuality.kernels.scores import normal_scores
from mutuality.kernels.tallies import combine
from mutuality.models.cells import centred
from mutuality.models.views import design, labels_in, numbers_in
from mutuality.parallel import Workers


def between_groups(
    dataset: Dataset, query: Batch, workers: Workers
) -> tuple[Correlations, Permutations]:
    """Correlations of each function's means in the groups, and the permutations of those."""
    sample = prepare(dataset, query, Needs(reads="both"), workers)
    groups = groups_on(dataset, sample.rows.astype(np.int64))
    sizes, one_of_each = np.bincount(groups), np.unique(groups, return_index=True)[1]
    labels = labels_in(sample.given)
    of_groups = [one[one_of_each] for one in labels if is_constant_within(one, groups)]
    of_rows = [one for one in labels if not is_constant_within(one, groups)]
    strata, kinds = combine(of_groups, len(sizes)), combine(of_rows, sample.n)

    def means(functions: Floats) -> Floats:
        return np.array([np.bincount(groups, one) / sizes for one in functions])

    def side(axes: list[int]) -> Functions:
        functions = functions_of(sample, axes)
        is_trait = all(is_constant_within(sample.codes(axis), groups) for axis in axes)
        values = functions.values if is_trait else centred(functions.values, kinds)
        return functions._replace(values=centred(evened(values, means(values), groups), strata))

    x, y, freedom_left = side(sample.axes[0]), side(sample.axes[1]), 1.0
    if numbers := numbers_in(sample.given):
        condition = means(design(numbers, normal_scores))
        targets = np.vstack([one.of(Tier.TREND) for one in (x, y)])
        basis, freedom_left = explaining_basis(targets, condition, strata, is_curved=False)
        x, y = (s._replace(values=s.values - s.values @ basis.T @ basis) for s in (x, y))
    by_group = np.ascontiguousarray(whitened(y).T)
    correlations = Correlations(whitened(x), by_group, (x.tiers, y.tiers), freedom_left, True)
    return correlations, Permutations(strata, sample.seed)


def evened(values: Floats, means: Floats, groups: Integers) -> Floats:
    """Each mean over its own spread, which is larger in a small group, so that all can swap."""
    sizes = np.bincount(groups)
    within = np.square(values - means[:, groups]).sum(axis=1) / max(len(groups) - len(sizes), 1)
    noise = within[:, None] / sizes
    between = (means.var(axis=1) - noise.mean(axis=1)).clip(0)
    weights = 1 / (between[:, None] + noise + 1e-12)
    centres = (weights * means).sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
    return np.asarray((means - centres) * np.sqrt(weights))
