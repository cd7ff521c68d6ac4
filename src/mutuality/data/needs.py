"""What an estimator asks of the rest of the package."""

from typing import Literal, NamedTuple, TypeAlias

Scale: TypeAlias = Literal["robust", "std", "rank", "none"]


class Needs(NamedTuple):
    """Everything that the package must know about an estimator, beside its methods.

    Attributes:
        scale: The units in which it gets each column of numbers.
        min_rows: Fewer are refused.
        reads: "numbers" has categories refused for it. "both" gets them far apart along an axis of
            their own. So does "classes", for which dummy columns stay numbers. "labels" takes every
            distinct value for a label, so tests leave its values as they are.
        series: How it copes with rows that are close in time: by the "window" in
            `sample.theiler`, by that and the "thinning" of rows under a slow condition, or with
            "neither", which gets a note.
        stderr_factor: Its true spread over that of its pointwise values, which may share errors.
        interval: Whether its interval is for the "spread" alone, or allows for "bias" too.
        statistic: Whether a test resamples its own "estimate", or the "omnibus" statistic.
        is_linear: Whether it sees only linear relations, so that log x adds to x.
        is_bounded: Whether `engine/bounds.py` holds its values to what is known.
    """

    scale: Scale = "robust"
    min_rows: int = 2
    reads: Literal["numbers", "classes", "both", "labels"] = "numbers"
    series: Literal["window", "thinning", "neither"] = "window"
    stderr_factor: float = 1.3
    interval: Literal["spread", "bias"] = "spread"
    statistic: Literal["estimate", "omnibus"] = "estimate"
    is_linear: bool = False
    is_bounded: bool = False
