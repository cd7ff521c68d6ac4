"""Keeps the answers for very many pairs in 21 bytes each, and reads their fields."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mutuality.arrays import Floats, Integers
from mutuality.engine.answers import Answers, blank_answers
from mutuality.engine.descriptions import Descriptions, blank_descriptions
from mutuality.results.estimates import correlation_of, strength_of
from mutuality.results.grid import NO_PAIR

Describe: TypeAlias = Callable[[Integers, bool], Descriptions]  # given places and `with_trend`

BYTES_PER_PAIR = 21
_DESCRIBED_AT_ONCE, _SEARCHED_AT_ONCE = 2**22, 2**16


class Store:
    """Each array has one more entry, a blank at the place `NO_PAIR`."""

    def __init__(self, size: int, base: float, describe: Describe) -> None:
        self.size, self.base, self._describe = size, float(base), describe
        self._arrays: dict[str, Any] = {
            "value": np.empty(size + 1),
            "stderr": np.empty(size + 1),
            "n": np.empty(size + 1, np.int32),  # without rows, minus the number of the reason
            "lower_bound": np.empty(size + 1, np.bool_),
        }
        self._reasons: dict[str | None, int] = {None: 0}
        self.copied = self.series = self.measured = 0  # numbers of pairs
        self.put(np.array([NO_PAIR]), blank_answers(1))

    @property
    def reasons(self) -> list[str | None]:
        """Each once, by its number."""
        return list(self._reasons)

    @property
    def is_tested(self) -> bool:
        return "pvalue" in self._arrays

    def put(self, places: Integers, answers: Answers) -> None:
        n, known = answers["n"].copy(), self._reasons
        failed = np.flatnonzero(n == 0)
        reasons = answers["reason"][failed].tolist()
        for reason in dict.fromkeys(reasons):
            known.setdefault(reason, len(known))
        n[failed] = -np.fromiter(map(known.get, reasons), np.int32, len(failed))
        self._arrays["n"][places] = n
        self._arrays["lower_bound"][places] = answers["lower_bound"]
        for name in ("value", "stderr"):
            self._arrays[name][places] = answers[name] / math.log(self.base)
        self.measured += len(n) - len(failed)
        self.copied += int(np.count_nonzero(answers["had_copies"]))
        self.series += int(np.count_nonzero(answers["is_series"]))

    def withdraw(self, places: Integers, failures: Answers) -> None:
        """Replace measured pairs by the reasons why they could not be tested."""
        self.measured -= len(places)
        self.put(places, failures)

    def put_tests(self, pvalues: Floats, qvalues: Floats) -> None:
        """For all pairs."""
        self._arrays |= {"pvalue": np.append(pvalues, np.nan), "qvalue": np.append(qvalues, np.nan)}

    def read(self, name: str, places: Integers) -> NDArray[Any]:
        """One field of the records, in the shape of `places`."""
        if name in ("strength", "trend"):
            return self.described(places, name == "trend")[name]
        if name == "correlation":
            return np.asarray(correlation_of(self.read("value", places), self.base))
        if name == "reason":
            numbers = -self._arrays["n"][places].clip(max=0)
            return np.array(self.reasons, object)[numbers]  # type: ignore[no-any-return]
        cells: NDArray[Any] = self._arrays[name][places]
        return cells.clip(0).astype(np.int64) if name == "n" else cells

    def described(self, places: Integers, with_trend: bool) -> dict[str, Floats]:
        """The strength and perhaps the trend, which are computed now, once for each pair."""
        is_measured = self._arrays["n"][places] > 0
        wanted, inverse = np.unique(places[is_measured], return_inverse=True)
        distinct = blank_descriptions(len(wanted))
        for start in range(0, len(wanted), _DESCRIBED_AT_ONCE):
            own = slice(start, start + _DESCRIBED_AT_ONCE)
            distinct[own] = self._describe(wanted[own], with_trend)
        found = blank_descriptions(places.size).reshape(places.shape)
        found[is_measured] = distinct[inverse]
        strength = strength_of(self.read("value", places), self.base, found["ceiling"])
        return {"strength": strength} | ({"trend": found["trend"].copy()} if with_trend else {})

    def strongest(self, top: int) -> Integers:
        """The places of the highest values, and then of NaN. Of equals, the earlier comes first."""
        values, step = self._arrays["value"][:-1], max(top, _SEARCHED_AT_ONCE)
        best, floor = np.arange(0), np.nan
        for start in range(0, self.size if top else 0, step):
            part = values[start : start + step]
            rivals = np.arange(len(part)) if np.isnan(floor) else np.flatnonzero(part > floor)
            best = np.concatenate([best, start + rivals])
            best = best[np.argsort(-values[best], kind="stable")[:top]]
            floor = values[best[-1]]
        return best
