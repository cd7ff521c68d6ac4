"""Counts the steps between times that are even only roughly, or only in their own calendar."""

import numpy as np

from mutuality.arrays import Floats, Integers

_DAY, _LEAST_WEEKS = 86_400, 4  # seconds; fewer weeks could skip a weekday by chance
_MILLISECOND = 0.001
_CLOCK_CHANGE = 0.1  # of a day, by which daily times may be off
_HARDLY = 0.1  # a weekday is closed if it comes up less than this share as often as another
_LONGEST_HOLIDAY = 6  # working days; a longer absence is a gap
_SHORTEST = 0.45  # of a step
_RUN, _MOST_DRIFT = 24, 0.9  # intervals, and the steps to which their errors may add up
_LEAST_SINGLE = 0.25  # of the intervals on an exact grid, that are one step
_LONGEST = 2**40  # steps; beyond, the times of many trials would not be exact as floats


class UnevenError(ValueError):
    """`place` is the first interval that is no whole number of steps."""

    def __init__(self, place: int) -> None:
        super().__init__(place)
        self.place = place


def strides_between(earlier: Floats, later: Floats, notes: list[str]) -> Integers:
    """The steps from each time to the next. Dates are in seconds."""
    intervals = later - earlier
    if not intervals.min() > 0:
        raise UnevenError(int(intervals.argmin()))
    if _are_rounded(intervals):
        return np.ones(len(intervals), np.int64)
    strides = _in_working_days(earlier, later, notes)
    return _on_grid(intervals) if strides is None else strides


def _are_rounded(intervals: Floats) -> bool:
    """Whether they are even but for rounding to a millisecond, which may be most of a step."""
    lengths = intervals / _MILLISECOND
    if abs(lengths.min() - 1) > 0.01 or np.count_nonzero(lengths > 1.5) < 3:
        return False
    return bool(np.ptp((lengths - lengths.mean()).cumsum()) < 2)


def _in_working_days(earlier: Floats, later: Floats, notes: list[str]) -> Integers | None:
    """For daily times that leave out some weekdays. Holidays are then no steps either."""
    days = (np.array([earlier, later]) - earlier.min()) / _DAY
    whole = np.rint(days)
    is_daily = np.abs(days - whole).max() < _CLOCK_CHANGE and np.median(whole[1] - whole[0]) == 1
    if not (is_daily and _LEAST_WEEKS * 7 <= days.max() < _LONGEST):
        return None
    weeks, weekdays = np.divmod(whole.astype(np.int64), 7)
    counts = np.bincount(weekdays.ravel(), minlength=7)
    if (is_open := counts > _HARDLY * counts.max()).all():
        return None
    strides = np.diff(is_open.sum() * weeks + is_open.cumsum()[weekdays], axis=0)[0].clip(1)
    is_holiday = strides <= 1 + _LONGEST_HOLIDAY
    holidays = int((strides[is_holiday] - 1).sum())
    without = f", and {holidays:,} that are absent as holidays" * bool(holidays)
    notes.append(f"The times were read as working days{without}.")
    return np.where(is_holiday, 1, strides)


def _on_grid(intervals: Floats) -> Integers:
    """Each interval in usual steps. They may be off, as months are, if that soon evens out."""
    usual, shortest = np.quantile(intervals, 0.5, method="lower"), intervals.min()
    step = intervals[np.abs(intervals - usual) <= 0.501 * usual].mean()
    lengths = intervals / step
    strides = np.rint(lengths).clip(1)
    # After a pause, a recording may start again off its old grid.
    drift = np.append(0, ((lengths - strides) * (strides <= 2)).cumsum())
    run_starts = (np.arange(len(intervals)) + 1 - _RUN).clip(0)
    is_bad = (lengths < _SHORTEST) | (np.abs(drift[1:] - drift[run_starts]) > _MOST_DRIFT)
    is_bad |= strides.cumsum() > _LONGEST
    if not is_bad.any():
        return np.asarray(strides, np.int64)
    strides = np.rint(intervals / shortest)  # with most steps missing, the usual interval is none
    is_exact = np.allclose(strides, intervals / shortest) and strides.sum() < _LONGEST
    if is_exact and np.mean(strides == 1) > _LEAST_SINGLE:
        return np.asarray(strides, np.int64)
    raise UnevenError(int(is_bad.argmax()))
