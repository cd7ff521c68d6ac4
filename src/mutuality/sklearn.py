"""Drop-in replacements for scikit-learn's mutual information scores, and a feature selector."""

import warnings
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse

from mutuality.analyses.matrix import rank_features
from mutuality.analyses.selection import Criterion, select_features
from mutuality.arrays import Flags, Floats
from mutuality.data.containers import require_size, split_columns
from mutuality.estimators import KSG, Estimator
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

_DENSE_VALUES = 2e7  # of a sparse matrix that are unpacked at a time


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
        X: Dense, sparse or a data frame. It may have gaps and text.
        y: The target.
        discrete_features: Which numbers are only labels: True for all, a mask, or indices.
            Counts and other tied numbers need no flag.
        n_neighbors: None uses the default estimator, and a number KSG with that many.
        copy: Has no effect, since the data is never modified.
        random_state: None gives the same scores every time.
        n_jobs: The most threads to use. None uses every core.
    """
    return _scores(X, y, [], discrete_features, n_neighbors, random_state, n_jobs)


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
    if np.asarray(y).dtype.kind == "f":
        check_classification_targets(np.nan_to_num(y))
    return _scores(X, y, ["target"], discrete_features, n_neighbors, random_state, n_jobs)


def _scores(
    X: Any,
    y: Any,
    labels: list[str],
    discrete: Any,
    n_neighbors: int | None,
    random_state: Any,
    n_jobs: int | None,
) -> Floats:
    if len(np.shape(X)) != 2 or np.shape(y)[1:] not in ((), (1,)):
        raise ValueError("X must have two axes and y one. For one feature, use X.reshape(-1, 1)")
    if 0 in np.shape(X):
        raise ValueError(f"X is empty: its shape is {np.shape(X)}")
    is_sparse = sparse.issparse(X)
    columns: Any = sparse.csc_array(X) if is_sparse else _columns(X)
    count = columns.shape[1] if is_sparse else len(columns)
    step = max(int(_DENSE_VALUES / len(y)), 1) if is_sparse else count
    declared, scores = set(_labels(discrete, count)), np.empty(count)
    settings: dict[str, Any] = _shared(random_state, n_jobs) | {"serial": False}
    settings["estimator"] = "auto" if n_neighbors is None else KSG(k=n_neighbors)
    for start in range(0, count, step):
        part = columns[:, start : start + step].T.toarray() if is_sparse else columns
        table: dict[int, Any] = dict(enumerate(part, start))
        categorical: list[Any] = [*labels, *(place for place in table if place in declared)]
        found = rank_features(
            table, {"target": _columns(y)[0]}, categorical=categorical, **settings
        )
        problems = [reason for reason in found.reasons if reason]
        if len(problems) == count:
            raise ValueError(problems[0])
        for problem in problems:
            warnings.warn(f"{problem}; it scores 0", stacklevel=3)
        scores[found.features] = np.nan_to_num(found.values).clip(0)
    return scores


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
        if hasattr(X, "columns") and y is not None:  # it may hold text, dates and categoricals
            validate_data(self, X, y, skip_check_array=True)
        else:
            checks = {"ensure_all_finite": "allow-nan", "ensure_min_samples": 5}
            X, y = validate_data(self, X, y, accept_sparse="csc", **checks)  # noqa: N806
        require_size(X.shape[0], X.shape[1], "X")
        columns = _columns(X.toarray() if hasattr(X, "toarray") else X)
        names = list(getattr(self, "feature_names_in_", range(len(columns))))
        labels = [names[place] for place in _labels(self.discrete_features, len(columns))]
        labels += ["the target"] * self.discrete_target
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

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selection_.indices)

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def _columns(X: Any) -> list[Any]:
    return [cells for _, cells in split_columns(X, "X")[0]]


def _labels(discrete: Any, count: int) -> list[Any]:
    """The places of the columns that are declared labels."""
    if isinstance(discrete, str):
        require_choice("discrete_features, if text,", discrete, ["auto"])
        return []
    chosen = np.full(count, discrete) if np.ndim(discrete) == 0 else np.asarray(discrete)
    return np.arange(count)[chosen].tolist() if len(chosen) else []


def _shared(random_state: Any, n_jobs: int | None) -> dict[str, Any]:
    seed = 0 if random_state is None else int(check_random_state(random_state).randint(2**31 - 1))
    return {"rng": seed, "workers": n_jobs and effective_n_jobs(n_jobs)}
