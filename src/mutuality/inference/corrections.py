"""P-values that allow for all cells of a map, from the scores of the same resamples in each."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from mutuality.arrays import Flags, Floats, Integers
from mutuality.engine.running import Execution
from mutuality.inference.panels import Singles
from mutuality.inference.sequential import false_discovery_rates
from mutuality.parallel import serial_blas
from mutuality.progress import progress_bar

Correction: TypeAlias = Literal["cluster", "max", "fdr"]

THRESHOLD = 0.05  # the uncorrected p-value from which a cell enters a cluster, by default

_SAME = 1e-4  # scores that differ by less are tied, but were rounded differently
_LEAST_MASS = 1.0  # of a cell at the threshold, in units of the score
_VALUES_AT_ONCE, _MOST_AT_ONCE = 2_000_000, 64  # in a batch of resamples


class Corrected(NamedTuple):
    pvalues: Floats
    clusters: Integers | None = None  # by cell: 1 in the heaviest, and 0 outside all


def level_for(correction: Correction, threshold: float, size: int) -> float:
    """The uncorrected p-value at which the components of a score are to have their weights."""
    return threshold if correction == "cluster" else THRESHOLD / size**0.5


class MapTest(NamedTuple):
    observed: Singles  # by cell
    resampled: Callable[[range], Singles]  # as (resample, cell)
    n_resamples: int
    width: int  # the values that one resample takes
    execution: Execution

    def by_maximum(self) -> Corrected:
        """Against the highest score of each resample (Westfall and Young, 1993)."""
        highest = np.concatenate(self._each(lambda scores: scores.max(axis=1)))
        return Corrected(self._among(highest, self.observed))

    def by_clusters(self, graph: sparse.csr_array) -> Corrected:
        """Against the heaviest cluster of each resample (Maris and Oostenveld, 2007)."""

        def heaviest(scores: Singles) -> Floats:
            resamples, _, clusters, masses = _clusters(scores, graph)
            found = np.zeros(len(scores))
            np.maximum.at(found, resamples, masses[clusters])
            return found

        _, cells, clusters, masses = _clusters(self.observed[None], graph)
        pvalues, ranks = np.ones(len(self.observed)), np.zeros(len(self.observed), np.int64)
        ranks[cells] = 1 + np.argsort(np.argsort(-masses, kind="stable"))[clusters]
        pvalues[cells] = self._among(np.concatenate(self._each(heaviest)), masses)[clusters]
        return Corrected(pvalues, ranks)

    def by_false_discoveries(self, are_tested: Flags) -> Corrected:
        """Cells pool their resamples, as one cell's are too few for a small q-value."""
        observed = self.observed[are_tested]
        ascending, order = np.sort(observed), observed.argsort()
        counts = _as_large(observed, ascending)
        for found in self._stream(lambda scores: _as_large(scores[:, are_tested], ascending)):
            counts += found
        pvalues, rates = np.empty(len(observed)), np.ones(len(self.observed))
        pvalues[order] = counts / ((self.n_resamples + 1) * max(len(observed), 1))
        rates[are_tested] = false_discovery_rates(pvalues)
        return Corrected(rates)

    def _among(self, null: Floats, observed: Floats | Singles) -> Floats:
        return (1 + _as_large(null, observed)) / (1 + self.n_resamples)

    def _each(self, summary: Callable[[Singles], np.ndarray]) -> list[np.ndarray]:
        return list(self._stream(summary))

    def _stream(self, summary: Callable[[Singles], np.ndarray]) -> Iterator[np.ndarray]:
        workers, total = self.execution.workers, self.n_resamples
        step = int(np.clip(_VALUES_AT_ONCE // self.width, 1, _MOST_AT_ONCE))
        with progress_bar(self.execution.progress, "Permuting", total) as tick, serial_blas:

            def one(start: int) -> np.ndarray:
                workers.require_running()
                found = summary(self.resampled(range(start, min(start + step, total))))
                tick(min(step, total - start))
                return found

            yield from workers.stream(one, range(0, total, step))


def _as_large(null: Floats | Singles, observed: Floats | Singles) -> Integers:
    bars = observed - _SAME * (1 + np.abs(observed))
    return np.asarray(null.size - np.sort(null, axis=None).searchsorted(bars))


def _clusters(
    scores: Singles, graph: sparse.csr_array
) -> tuple[Integers, Integers, Integers, Floats]:
    """The resample, cell and cluster of each score above 0, and the mass of each cluster."""
    above = np.flatnonzero(scores > 0)
    resamples, cells = np.divmod(above, scores.shape[1])
    nodes = np.full(scores.size, -1, np.int32)
    nodes[above] = np.arange(len(above))
    first, neighbour = graph[cells].tocoo().coords
    second = nodes[resamples[first] * scores.shape[1] + neighbour]
    ends = first[second >= 0], second[second >= 0]
    links = sparse.coo_array((np.ones(len(ends[0])), ends), shape=(len(above), len(above)))
    clusters = csgraph.connected_components(links, directed=False)[1]
    masses = np.bincount(clusters, scores.ravel()[above] + _LEAST_MASS)
    return resamples, cells, clusters.astype(np.int64), masses.astype(np.float64)
