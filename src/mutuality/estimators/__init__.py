"""The estimators, and the names that stand for their default settings."""

from mutuality.data.needs import Needs
from mutuality.data.sample import Sample
from mutuality.estimators.auto import Auto
from mutuality.estimators.base import Estimator
from mutuality.estimators.counts import Counts
from mutuality.estimators.finding import Finding
from mutuality.estimators.gaussian import Gaussian, GaussianCopula
from mutuality.estimators.kde import KDE
from mutuality.estimators.ksg import KSG
from mutuality.estimators.zhu_basic import ZhuBasic
from mutuality.estimators.zhu_ensemble import ZhuEnsemble
from mutuality.estimators.zhu_mixed import ZhuMixed
from mutuality.settings import require_choice

__all__ = [
    "BY_NAME",
    "KDE",
    "KSG",
    "Auto",
    "Counts",
    "Estimator",
    "Finding",
    "Gaussian",
    "GaussianCopula",
    "Needs",
    "Sample",
    "ZhuBasic",
    "ZhuEnsemble",
    "ZhuMixed",
]

BY_NAME: dict[str, Estimator] = {
    estimator.name: estimator
    for estimator in (
        Auto(),
        KSG(),
        ZhuBasic(),
        ZhuMixed(),
        ZhuEnsemble(),
        KDE(scatter="mcd"),
        KDE(scatter="mve"),
        KDE(scatter="classical"),
        Gaussian(),
        GaussianCopula(),
        Counts(),
    )
}


def resolve(estimator: str | Estimator) -> Estimator:
    if isinstance(estimator, str):
        require_choice("estimator", estimator, BY_NAME)
        return BY_NAME[estimator]
    if not isinstance(estimator, Estimator):
        raise TypeError(f"estimator must be a name or an object such as KSG(), not {estimator!r}")
    return estimator
