"""Each measure written straight from its definition: the twins of the kernels."""

from collections import Counter

import numpy as np
from scipy import stats
from scipy.spatial.distance import cdist, pdist


def templates(x, size, delay=1, count=None):
    count = len(x) - (size - 1) * delay if count is None else count
    return np.array([x[k * delay : k * delay + count] for k in range(size)]).T


def approximate(x, m, tolerance, delay=1):
    def phi(size):
        points = templates(x, size, delay)
        return np.log((cdist(points, points, "chebyshev") <= tolerance).mean(axis=1)).mean()

    return phi(m) - phi(m + 1)


def sample(x, m, tolerance, delay=1):
    shorter, longer = (
        (pdist(templates(x, size, delay, len(x) - m * delay), "chebyshev") <= tolerance).sum()
        for size in (m, m + 1)
    )
    with np.errstate(all="ignore"):
        return np.log(shorter / longer)


def fuzzy(x, m, tolerance, delay=1, centred=True, power=1):
    def membership(size):
        points = templates(x, size, delay, len(x) - m * delay)
        if centred:
            points = points - points.mean(axis=1, keepdims=True)
        return np.exp(-(pdist(points, "chebyshev") ** power) / tolerance).sum()

    return np.log(membership(m) / membership(m + 1))


def of_patterns(patterns):
    return stats.entropy(list(Counter(map(tuple, patterns)).values()))


def permutation(x, m, delay=1):
    return of_patterns(templates(x, m, delay).argsort(axis=1, kind="stable"))


def dispersion(x, m, classes, delay=1):
    labels = np.minimum(stats.norm.cdf(x, x.mean(), x.std()) * classes // 1, classes - 1)
    return of_patterns(templates(labels, m, delay))


def renyi(x, order):
    p = np.abs(x[x != 0]) / np.abs(x).sum()
    return stats.entropy(p) if order == 1 else np.log((p**order).sum()) / (1 - order)


def bank(x):
    """Table 4, feature by feature."""
    sd = x.std()
    features = [sd, stats.skew(x), stats.kurtosis(x, fisher=False)]
    features += [renyi(x, order) for order in (2, 3, 4, 1)]
    for m in (2, 3):
        features += [dispersion(x, m, 3), permutation(x, m)]
        features += [approximate(x, m, r * sd) for r in (0.03, 0.05, 0.1, 0.2, 0.3, 0.4)]
        features += [sample(x, m, r * sd) for r in (0.1, 0.2, 0.3, 0.4)]
        features += [fuzzy(x, m, r * sd) for r in (0.1, 0.2, 0.3, 0.4)]
        features.append(dispersion(x, m, 4))
    return np.array(features)
