"""Slow, obvious versions of the kernels and estimators, written from the formulas.

Points are arrays of (axis, row).
"""

import numpy as np
from scipy import stats
from scipy.special import digamma, gamma


def gaps(points):
    return np.abs(points[:, :, None] - points[:, None, :])


def distances(points, norm="max"):
    return gaps(points).max(axis=0) if norm == "max" else np.sqrt((gaps(points) ** 2).sum(axis=0))


def kth_distance(points, k, norm="max"):
    return np.sort(distances(points, norm))[:, k]


def others_within(points, radii, norm="max", boundary=False):
    compare = np.less_equal if boundary else np.less
    return compare(distances(points, norm), radii[:, None]).sum(axis=1) - 1


def gaussian_sums(points):
    return np.exp(-(distances(points, "euclidean") ** 2) / 2).sum(axis=1)


def ksg1(x, y, z, k):
    radii = kth_distance(np.vstack([x, y, z]), k)
    a, b = (others_within(np.vstack([u, z]), radii) for u in (x, y))
    c = others_within(z, radii) if len(z) else len(radii) - 1
    return digamma(k) + digamma(c + 1) - digamma(a + 1) - digamma(b + 1)


def ksg2(x, y, z, k):
    neighbours = np.argsort(distances(np.vstack([x, y, z])))[:, 1 : k + 1]

    def in_box(points):
        apart = distances(points)
        return apart <= np.take_along_axis(apart, neighbours, 1).max(axis=1)[:, None]

    if not len(z):
        a, b = (in_box(u).sum(axis=1) - 1 for u in (x, y))
        return digamma(k) - 1 / k + digamma(len(a)) - digamma(a) - digamma(b)
    a, b, c = ((in_box(u) & in_box(z)).sum(axis=1) - 1 for u in (x, y, z))
    return digamma(k) - 2 / k + digamma(c) - digamma(a) + 1 / a - digamma(b) + 1 / b


def log_volume(d, radius, norm):
    unit = 2**d if norm == "max" else np.pi ** (d / 2) / gamma(d / 2 + 1)
    return np.log(unit * radius**d)


def zhu_basic(x, y, k, norm, form):
    joint = np.vstack([x, y])
    f = np.log if form == "log" else digamma
    radii = kth_distance(joint, k, norm)
    terms = f(k) + f(len(radii)) - log_volume(len(joint), 1, norm)
    for margin in (x, y):
        s = 1 if norm == "max" else np.sqrt((len(margin) + 2) / (len(joint) + 2))
        others = others_within(margin, s * radii, norm, boundary=form == "log")
        count = np.maximum(others, 1) if form == "log" else others + 1
        terms = terms - f(count) + log_volume(len(margin), s, norm)
    return terms


def zhu_weights(points, k1, k2, norm, pooled=False):
    near, far = (kth_distance(points, k, norm) ** 2 for k in (k1, k2))
    if pooled:
        return stats.gmean(near) / (stats.gmean(near) - stats.gmean(far))
    weights = near / (near - far)
    return np.where(weights / np.median(weights) > 20, np.median(weights), weights)


def zhu_mixed(x, y, k1, k2, norm, form, pooled):
    w = zhu_weights(np.vstack([x, y]), k1, k2, norm, pooled)
    return (1 - w) * zhu_basic(x, y, k1, norm, form) + w * zhu_basic(x, y, k2, norm, form)


def neighbour_entropy(points, k, norm, form):
    f = np.log if form == "log" else digamma
    d, n = points.shape
    return f(n) - f(k) + log_volume(d, kth_distance(points, k, norm), norm)


def zhu_entropy(points, k1, k2, norm, form):
    w = zhu_weights(points, k1, k2, norm)
    near, far = (neighbour_entropy(points, k, norm, form) for k in (k1, k2))
    return (1 - w) * near + w * far


def kernel_log_density(points, scatter, factor):
    d, n = points.shape
    width = factor * (4 / (d + 2)) ** (1 / (d + 4)) * n ** (-1 / (d + 4))
    kernel = stats.multivariate_normal(np.zeros(d), width**2 * scatter)
    return np.log([kernel.pdf(points.T - point).mean() for point in points.T])


def mahalanobis(points, centre, covariance):
    centred = points - centre[:, None]
    return (centred * np.linalg.solve(covariance, centred)).sum(axis=0)


def nearest_half(points, centre, covariance):
    """The h nearest rows, with any that tie with the last, and the distance that takes them in."""
    d, n = points.shape
    apart = mahalanobis(points, centre, covariance)
    limit = np.sort(apart)[(n + d + 1) // 2 - 1]
    return points[:, apart <= limit * (1 + 1e-12)], limit


def moments(points):
    return points.mean(axis=1), np.atleast_2d(np.cov(points))


def concentrated_log_determinant(points, centre, covariance):
    best = np.inf
    while True:
        centre, covariance = moments(nearest_half(points, centre, covariance)[0])
        if not (score := np.linalg.slogdet(covariance)[1]) < best:
            return best
        best = score


def ellipsoid_log_volume(points, centre, covariance):
    limit = nearest_half(points, centre, covariance)[1]
    return np.linalg.slogdet(covariance)[1] + len(points) * np.log(limit)


def reweighted(points, half):
    (d, n), h = points.shape, half.shape[1]
    consistency = (h / n) / stats.chi2.cdf(stats.chi2.ppf(h / n, d), d + 2)
    keep = mahalanobis(points, *moments(half)) < consistency * stats.chi2.ppf(0.975, d)
    return moments(points[:, keep])
