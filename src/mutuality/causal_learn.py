"""Importing this lets causal-learn's algorithms take `"mutuality"` as their independence test.

The algorithm hands on any keywords of `IndependenceTester`, such as `categorical=[2]`.
"""

from typing import TYPE_CHECKING, Any

from mutuality.analyses.tester import IndependenceTester
from mutuality.settings import import_extra

if TYPE_CHECKING:
    from causallearn.utils import cit
else:
    cit = import_extra("causallearn.utils.cit", "causal-learn")

NAME = "mutuality"


class _Test(cit.CIT_Base):  # type: ignore[misc]
    def __init__(self, data: Any, cache_path: str | None = None, **keywords: Any) -> None:
        super().__init__(data, cache_path)
        self.check_cache_method_consistent(NAME, repr(sorted(keywords.items())))
        self._tester = IndependenceTester(data, **keywords)

    def __call__(self, x: int, y: int, condition_set: Any = None) -> float:
        (x,), (y,), given, key = self.get_formatted_XYZ_and_cachekey(x, y, condition_set)
        if key not in self.pvalue_cache:
            self.pvalue_cache[key] = self._tester.pvalue(x, y, given)
        return float(self.pvalue_cache[key])


cit.register_ci_test(NAME, _Test)
