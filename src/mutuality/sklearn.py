"""Drop-in replacements for scikit-learn's mutual information scores, and a feature selector."""

import warnings
from collections.abc import Collection
from contextlib import suppress
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mutuality.analyses.matrix import rank_features
from mutuality.analyses.search import Criterion
from mutuality.analyses.selection import select_features
from mutuality.arrays import Flags, Floats
from mutuality.data.annotated import annotation_names, annotations, is_annotated, measurements
from mutuality.data.containers import split_as_stored, split_columns
from mutuality.data.packed import Packed, is_sparse
from mutuality.data.text import Label
from mutuality.data.values import as_floats, is_missing
from mutuality.estimators import KSG, Counts, Estimator
from mutuality.estimators.ross import Ross
from mutuality.settings import import_extra, require_choice

import_extra("sklearn", "sklearn")

from joblib import effective_n_jobs  # noqa: E402
from sklearn.base import BaseEstimator  # noqa: E402
from sklearn.feature_selection import SelectorMixin  # noqa: E402
from sklearn.utils import check_random_state  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

if TYPE_CHECKING:
    from sklearn.utils import Tags

__all__ = ["MutualInfoSelector", "mutual_info_classif", "mutual_info_regression"]


def mutual_info_regression(
    X: Any,
    y: Any,
    *,
    discrete_features: Any = "auto",
    n_neighbors: int | None = None,
    copy: bool = True,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Floats:
    """Each feature's information about a numeric target, in nats and never negative.

    Args:
        X: Dense, sparse, a data frame or AnnData. It may have gaps and text, but no infinity.
        y: The target: numbers, or text that spells them. With AnnData, also a name in `obs`.
        discrete_features: Which numbers are only labels: True for all, a mask, or indices.
            Counts and other tied numbers need no flag.
        n_neighbors: None uses the default estimator. A number uses scikit-learn's: KSG on
            z-scores, Ross's for labels against numbers, and plain counts between labels.
        copy: Has no effect, since the data is never modified.
        random_state: None gives the same scores every time.
        n_jobs: The most threads to use. None uses every core.
    """
    return _scores(*_plain(X, y), False, discrete_features, n_neighbors, random_state, n_jobs)


def mutual_info_classif(
    X: Any,
    y: Any,
    *,
    discrete_features: Any = "auto",
    n_neighbors: int | None = None,
    copy: bool = True,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> Floats:
    """The same as `mutual_info_regression`, for a target that holds classes."""
    X, y = _plain(X, y)  # noqa: N806
    if (classes := np.asarray(y)).dtype.kind == "f":
        check_classification_targets(classes[~np.isnan(classes)])
    return _scores(X, y, True, discrete_features, n_neighbors, random_state, n_jobs)


def _scores(
    X: Any,
    y: Any,
    has_classes: bool,
    discrete: Any,
    n_neighbors: int | None,
    random_state: Any,
    n_jobs: int | None,
) -> Floats:
    if len(np.shape(X)) != 2 or np.shape(y)[1:] not in ((), (1,)) or not np.shape(y):
        raise ValueError("X must have two axes and y one. For one feature, use X.reshape(-1, 1)")
    if 0 in np.shape(X):
        raise ValueError(f"X is empty: its shape is {np.shape(X)}")
    if not (n_neighbors is None or (isinstance(n_neighbors, Integral) and n_neighbors >= 1)):
        raise ValueError(f"n_neighbors must be None or a whole number from 1, not {n_neighbors!r}")
    count = np.shape(X)[1]
    declared = set(_labels(discrete, count))
    if is_sparse(X) and n_neighbors and isinstance(discrete, str):  # as in scikit-learn
        declared = set(range(count))
    target = _columns(y)[0] if has_classes else _numeric_target(y)
    _require_finite(target, "y")
    settings: dict[str, Any] = _shared(random_state, n_jobs) | {"serial": False}
    if n_neighbors:  # scikit-learn counts every row
        settings["duplicates"] = "keep"
    scores, problems = np.empty(count), []
    tables: dict[str | Estimator, dict[int, Any]] = {}
    for place, cells in enumerate(_features(X, declared)):
        estimator = _estimator(n_neighbors, has_classes + (place in declared))
        tables.setdefault(estimator, {})[place] = cells
    for estimator, table in tables.items():
        labels: list[Any] = ["target"] * has_classes + list(declared & table.keys())
        found = rank_features(
            table, {"target": target}, categorical=labels, estimator=estimator, **settings
        )
        problems += [reason for reason in found.reasons if reason]
        scores[found.features] = np.nan_to_num(found.values).clip(0)
    if len(problems) == count:
        raise ValueError(problems[0])
    for problem in problems:
        warnings.warn(f"{problem}; it scores 0", stacklevel=3)
    return scores


def _estimator(n_neighbors: int | None, sides_with_labels: int) -> str | Estimator:
    """A number of neighbours asks for the estimators that scikit-learn has."""
    if n_neighbors is None:
        return "auto"
    return (KSG(n_neighbors, scale="std"), Ross(n_neighbors), Counts(correction="none"))[
        sides_with_labels
    ]


def _plain(X: Any, y: Any) -> tuple[Any, Any]:
    """AnnData's matrix, and the column of its `obs` or the variable that `y` may name."""
    if not is_annotated(X):
        return X, y
    if isinstance(y, str):
        beside, places = annotations(X, [y], X.var_names), np.flatnonzero(X.var_names == y)
        require_choice("y", y, [*annotation_names(X), *X.var_names])
        y = beside[y] if beside else _columns(measurements(X, "X")[:, places[:1]])[0]
    return measurements(X, "X"), y


class MutualInfoSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the features that `mutuality.select_features` picks, whose arguments it has.

    A target of text, booleans or a categorical holds classes. So do numbers, if
    `discrete_target` is set; up to a dozen values need no flag.

    Attributes:
        selection_: The `Selection`, with the order of picking and each gain.
    """

    def __init__(
        self,
        n_features: int | None = None,
        *,
        criterion: Criterion = "cmi",
        level: float = 0.05,
        estimator: str | Estimator = "auto",
        discrete_features: Any = "auto",
        discrete_target: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_features, self.criterion, self.level = n_features, criterion, level
        self.estimator, self.discrete_features = estimator, discrete_features
        self.discrete_target, self.random_state, self.n_jobs = discrete_target, random_state, n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        variables = np.array(X.var_names, object) if is_annotated(X) else None
        X, y = _plain(X, y)  # noqa: N806
        if hasattr(X, "columns") and y is not None:  # it may hold text, dates and categoricals
            validate_data(self, X, y, skip_check_array=True)
        else:
            checks = {"ensure_all_finite": "allow-nan", "ensure_min_samples": 5}
            X, y = validate_data(self, X, y, accept_sparse="csc", **checks)  # noqa: N806
        declared = _labels(self.discrete_features, X.shape[1])
        columns = _features(X, set(declared))
        if variables is not None and len(set(variables)) == len(variables):
            self.feature_names_in_ = variables
        names = list(getattr(self, "feature_names_in_", range(len(columns))))
        labels = [names[place] for place in declared] + ["the target"] * self.discrete_target
        self.selection_ = select_features(
            dict(zip(names, columns, strict=True)),
            {"the target": _columns(y)[0]},
            self.n_features,
            criterion=self.criterion,
            level=self.level,
            estimator=self.estimator,
            categorical=labels,
            **_shared(self.random_state, self.n_jobs),
        )
        return self

    def transform(self, X: Any) -> Any:
        """Only the picked features. Of AnnData, those of its X."""
        if not is_annotated(X):
            return super().transform(X)
        support = self.get_support()
        fitted = getattr(self, "feature_names_in_", X.var_names)
        if X.shape[1] != len(support) or list(fitted) != list(X.var_names):
            raise ValueError("X must have the var_names that the selector was fitted on")
        return measurements(X, "X")[:, support]

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selection_.indices)

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def _columns(X: Any) -> list[Any]:
    return [cells for _, cells in split_columns(X, "X")[0]]


def _features(X: Any, declared: Collection[int]) -> list[Any]:
    """As in scikit-learn, text that spells numbers is numbers, unless it is declared labels."""
    columns = [cells for _, cells in split_as_stored(X, "X")[0]]
    for place, cells in enumerate(columns):
        if isinstance(cells, Packed):
            _require_finite(cells.cells, "X")
            continue
        is_categorical = cells.dtype.kind == "O" and Label in map(type, cells)
        if place not in declared and not is_categorical:
            columns[place] = _spelt_numbers(cells)
        _require_finite(columns[place], "X")
    return columns


def _require_finite(cells: Any, name: str) -> None:
    """As scikit-learn does. Gaps are allowed."""
    if cells.dtype.kind == "O":
        cells = np.array([cell for cell in cells if isinstance(cell, float | np.floating)])
    if cells.dtype.kind == "f" and np.isinf(np.ma.compressed(cells)).any():
        raise ValueError(f"Input {name} contains infinity. Make it NaN if it marks a gap")


def _spelt_numbers(cells: Any) -> Any:
    if cells.dtype.kind in "OUST" and any(isinstance(cell, str | bytes) for cell in cells):
        with suppress(ValueError, TypeError):
            return np.array(
                [np.nan if is_missing(cell) else float(cell) for cell in cells.tolist()]
            )
    return cells


def _numeric_target(y: Any) -> Any:
    cells = _spelt_numbers(_columns(y)[0])
    values, is_category = as_floats(cells, "y", False)
    if is_category and any(isinstance(cell, str | bytes) for cell in cells):
        raise ValueError("y holds labels, not numbers. Use mutual_info_classif")
    return values


def _labels(discrete: Any, count: int) -> list[int]:
    """The places of the columns that are declared labels."""
    if isinstance(discrete, str):
        require_choice("discrete_features, if text,", discrete, ["auto"])
        return []
    chosen = (
        np.full(count, discrete) if isinstance(discrete, bool | np.bool_) else np.asarray(discrete)
    )
    if chosen.ndim == 1:
        with suppress(IndexError):  # a mask of another length, or no indices of columns
            return [int(place) for place in np.arange(count)[chosen]] if len(chosen) else []
    raise ValueError(
        f"discrete_features must be 'auto', True, False, a mask of {count} booleans or a list of "
        f"indices below {count}, not {discrete!r}"
    )


def _shared(random_state: Any, n_jobs: int | None) -> dict[str, Any]:
    if not (n_jobs is None or (isinstance(n_jobs, Integral) and n_jobs != 0)):
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}")
    seed = 0 if random_state is None else int(check_random_state(random_state).randint(2**31 - 1))
    return {"rng": seed, "workers": n_jobs and effective_n_jobs(n_jobs)}
