"""How the default's neighbour searches see a column. Every view keeps the column's order."""

import numpy as np

from mutuality.arrays import Flags, Floats, Integers, Rows
from mutuality.kernels.jit import inlined, kernel
from mutuality.kernels.scale import robust_spread
from mutuality.kernels.scores import JITTER, normal_quantiles
from mutuality.kernels.ties import CATEGORY_SPACING

FEW_LEVELS = 12  # such as months or a rating scale: counting them loses nothing
ATOM_SHARE, ATOM_ROWS = 0.1, 8  # a value this common would spoil a smooth density
TIE_BREAK = 1e-6  # far below the distance between neighbours
HAS_LABELS, ONLY_LABELS, UNIMODAL, MANY_TIES = range(4)  # the traits of a column

_UNEVEN = 10  # the widest tenth over the narrowest; about 8 for a normal sample
_WIDE_GAP, _OUTLIERS = 2.0, 0.03  # robust standard deviations; the share of rows at each end


@kernel
def scores_by_rank(bounds: Integers) -> Floats:
    """The normal score of each place, in samples that lie end to end."""
    scores = np.empty(bounds[-1])
    for sample in range(len(bounds) - 1):
        own = scores[bounds[sample] : bounds[sample + 1]]
        for place in range(len(own)):
            own[place] = (place + 0.5) / len(own)
        quantiles = normal_quantiles(own)
        for place in range(len(own)):
            own[place] = quantiles[place]
    return scores


@kernel
def view_numbers(ascending: Floats, guide: Floats, scores: Floats, view: Floats) -> None:
    """The standardised values if `guide` is evenly filled, else normal scores.

    Scores would stretch the edges of a bounded column, and blur a tight relation.
    """
    n = len(ascending)
    if _is_even(guide):
        median, spread = ascending[n // 2], robust_spread(ascending)
        for place in range(n):
            view[place] = (ascending[place] - median) / spread
        return
    # Evenly spaced ranks would tie in distance, so each leans as its value does between its two.
    view[0], view[n - 1] = scores[0], scores[n - 1]
    for place in range(n - 2):
        below, value, above = ascending[place], ascending[place + 1], ascending[place + 2]
        lean = (value - below) / (above - below) - 0.5 if above > below else 0.0
        view[place + 1] = (
            scores[place + 1] + lean * JITTER * (scores[place + 2] - scores[place]) / 2
        )


@kernel
def view_side(
    order: Rows,
    ascending: Floats,
    counts: Integers,
    is_category: bool,
    bounds: Integers,
    scores: Floats,
    view: Floats,
    by_row: Floats,
    traits: Flags,
) -> None:
    """One side of each pair in a batch. `counts` are those of its `Levels`, or none.

    `by_row` gets the view and the normal scores, and `traits` is (sample, trait).
    """
    for sample in range(len(bounds) - 1):
        rows = slice(bounds[sample], bounds[sample + 1])
        own, seen = ascending[rows], view[rows]
        if len(counts) and counts[rows.start]:
            _view_labels(own, counts[rows], is_category, seen, traits[sample])
        if not traits[sample, HAS_LABELS]:
            view_numbers(own, own, scores[rows], seen)
            traits[sample, UNIMODAL] = _is_unimodal(own)
    for place in range(len(order)):
        by_row[0, order[place]], by_row[1, order[place]] = view[place], scores[place]


@inlined
def _view_labels(
    ascending: Floats, counts: Integers, is_category: bool, view: Floats, traits: Flags
) -> None:
    """Shrink each category or atom almost to a point, far from the other rows, if there is any."""
    n, levels, total, largest = len(view), 0, 0, 0
    while total < n:
        total, largest, levels = total + counts[levels], max(largest, counts[levels]), levels + 1
    least = 1.0 if is_category or levels <= FEW_LEVELS else max(ATOM_SHARE * n, ATOM_ROWS)
    traits[MANY_TIES], traits[HAS_LABELS] = 2 * levels <= n, largest >= least
    if largest < least:
        return
    others, first, kept = np.empty(n), 0, 0
    for level in range(levels):
        for place in range(first, first + counts[level] if counts[level] < least else first):
            others[kept], kept = ascending[place], kept + 1
        first += counts[level]
    traits[ONLY_LABELS], seen, bounds = kept < ATOM_ROWS, np.empty(kept), np.zeros(2, np.int64)
    bounds[1] = kept
    if kept:
        view_numbers(others[:kept], others[:kept], scores_by_rank(bounds), seen)

    first, kept, offset = 0, 0, 0.0
    for level in range(levels):
        low, high = ascending[first], ascending[first + counts[level] - 1]
        for place in range(first, first + counts[level]):
            if counts[level] < least:
                view[place], kept = offset + seen[kept], kept + 1
            else:
                within = (ascending[place] - low) / (high - low) if high > low else 0.0
                view[place] = offset + CATEGORY_SPACING + within * TIE_BREAK
        first += counts[level]
        offset += 2 * CATEGORY_SPACING * (counts[level] >= least)


@inlined
def _is_even(ascending: Floats) -> bool:
    """A far outlier makes its tenth wide, so an even view stays within some spreads of 0."""
    last, narrowest, widest = len(ascending) - 1, np.inf, 0.0
    for tenth in range(10):
        width = ascending[last * (tenth + 1) // 10] - ascending[last * tenth // 10]
        narrowest, widest = min(narrowest, width), max(widest, width)
    return widest < _UNEVEN * narrowest


@inlined
def _is_unimodal(ascending: Floats) -> bool:
    """Ranks would hide what goes on inside a small, far-off cluster."""
    edge, wide, gaps = int(_OUTLIERS * len(ascending)), _WIDE_GAP * robust_spread(ascending), 0
    inner = ascending[edge : len(ascending) - edge]
    for place in range(len(inner) - 1):
        gaps += inner[place + 1] - inner[place] >= wide
    return gaps == 0
