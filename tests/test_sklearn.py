import inspect

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import feature_selection
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import mutuality as mu
from mutuality.sklearn import MutualInfoSelector, mutual_info_classif, mutual_info_regression

RNG = np.random.default_rng(0)
X = RNG.normal(size=(500, 4))
Y = X[:, 0] + X[:, 1] ** 2 + RNG.normal(size=500) / 2


@pytest.mark.parametrize("ours", [mutual_info_regression, mutual_info_classif])
def test_the_arguments_are_scikit_learns(ours):
    theirs = getattr(feature_selection, ours.__name__)
    assert list(inspect.signature(ours).parameters) == list(inspect.signature(theirs).parameters)


def test_scores_are_the_default_estimates_and_never_negative():
    expected = [max(mu.mutual_info(column, Y).value, 0) for column in X.T]
    assert mutual_info_regression(X, Y) == pytest.approx(expected)
    assert mutual_info_regression(X.tolist(), Y[:, None], n_jobs=-1) == pytest.approx(expected)
    best = feature_selection.SelectKBest(mutual_info_regression, k=2).fit(X, Y)
    assert best.get_support().tolist() == [True, True, False, False]


def test_n_neighbors_chooses_ksg():
    theirs = feature_selection.mutual_info_regression(X, Y, n_neighbors=5, random_state=0)
    assert mutual_info_regression(X, Y, n_neighbors=5) == pytest.approx(theirs, abs=0.02)


@pytest.mark.parametrize("discrete", [True, [0, 1], [-1, 0], np.array([True, True])])
def test_sparse_and_discrete_features(discrete):
    counts = np.random.default_rng(1).poisson(0.5, (2000, 2))
    classes = np.where(counts[:, 0] > 0, "some", "none")
    scores = mutual_info_classif(sparse.csr_matrix(counts), classes, discrete_features=discrete)
    theirs = feature_selection.mutual_info_classif(counts, classes, discrete_features=True)
    assert scores == pytest.approx(theirs, abs=0.005)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="reshape"):
        mutual_info_regression(X[:, 0], Y)
    with pytest.raises(ValueError, match="continuous"):
        mutual_info_classif(X, Y)
    with pytest.warns(UserWarning, match="column 4 has only missing values"):
        assert mutual_info_regression(np.column_stack([X, Y * np.nan]), Y)[4] == 0


@parametrize_with_checks([MutualInfoSelector(1, estimator="ksg"), MutualInfoSelector()])
@pytest.mark.filterwarnings("ignore:No features were selected")
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_the_selector_takes_frames_with_text():
    frame = pd.DataFrame({"noise": X[:, 2], "side": np.where(X[:, 0] > 0, "left", "right")})
    frame["day"] = pd.to_datetime(X[:, 3], unit="D")
    assert mutual_info_classif(frame[["noise"]], frame.side.where(Y > 0))[0] < 0.05
    selector = MutualInfoSelector().set_output(transform="pandas")
    assert list(selector.fit_transform(frame, Y)) == selector.selection_.features == ["side"]


def test_the_selector_works_in_a_grid_search():
    pipeline = make_pipeline(MutualInfoSelector(criterion="mrmr"), LogisticRegression(max_iter=500))
    search = GridSearchCV(pipeline, {"mutualinfoselector__n_features": [1, 2]}, cv=3)
    assert search.fit(*load_iris(return_X_y=True)).best_score_ > 0.9


def test_n_neighbors_gives_scikit_learns_numbers_on_skewed_data():
    skewed, target = np.exp(2 * X), np.exp(Y)
    theirs = feature_selection.mutual_info_regression(skewed, target, n_neighbors=3, random_state=0)
    assert mutual_info_regression(skewed, target, n_neighbors=3) == pytest.approx(theirs, abs=1e-3)


@pytest.mark.parametrize(("wrap", "discrete"), [(np.asarray, True), (sparse.coo_array, "auto")])
def test_n_neighbors_counts_labels_as_scikit_learn_does(wrap, discrete):
    counts, classes = wrap(np.abs(3 * X).astype(int)), (Y > 0) * 1 + (Y > 2)
    settings = {"discrete_features": discrete, "n_neighbors": 3}
    theirs = feature_selection.mutual_info_classif(counts, classes, **settings)
    assert mutual_info_classif(counts, classes, **settings) == pytest.approx(theirs)


@pytest.mark.parametrize("k", [1, 3, 8])
def test_n_neighbors_gives_scikit_learns_numbers_for_labels_against_numbers(k):
    labels = (Y > 0) * 1 + (Y > 2)
    labels[:6] = 7, 8, 8, 9, 9, 9  # classes that are too small for k
    for name, *data in (("classif", X, labels), ("regression", labels[:, None], Y)):
        settings = {"n_neighbors": k, "discrete_features": name == "regression", "random_state": 0}
        theirs = getattr(feature_selection, f"mutual_info_{name}")(*data, **settings)
        ours = getattr(mu.sklearn, f"mutual_info_{name}")(*data, **settings)
        # Its search in a tiny class rounds distances, which can count one row more.
        assert ours == pytest.approx(theirs, abs=2e-3)


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, sparse.csr_array, np.object_])
def test_an_infinity_is_refused(wrap):
    with pytest.raises(ValueError, match="Input X contains infinity"):
        mutual_info_regression(wrap(np.where(X.max() == X, np.inf, X)), Y)
    with pytest.raises(ValueError, match="Input y contains infinity"):
        mutual_info_regression(wrap(X), np.where(Y.max() == Y, -np.inf, Y))


@pytest.mark.parametrize("spell", [lambda u: u.astype(str), lambda u: u.astype(str).astype(object)])
def test_text_that_spells_numbers_is_numbers(spell):
    features, target = np.abs(30 * X).astype(int), (100 + 10 * Y).astype(int)
    expected = mutual_info_regression(features, target)
    assert expected[1] > 0.2
    assert mutual_info_regression(spell(features), spell(target)) == pytest.approx(expected)
    assert mutual_info_regression(features, pd.Categorical(target)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "arguments",
    [
        {"discrete_features": 1},
        {"discrete_features": None},
        {"discrete_features": "all"},
        {"discrete_features": [4]},
        {"discrete_features": [0.5]},
        {"discrete_features": [True, False]},
        {"n_neighbors": 0},
        {"n_neighbors": 2.5},
        {"n_jobs": 0},
        {"n_jobs": "2"},
        {"random_state": "seed"},
        {"y": np.where(Y > 0, "up", "down").astype(object)},
        {"y": Y[1:]},
        {"y": None},
        {"y": X},
    ],
    ids=lambda arguments: str(arguments)[:30],
)
def test_what_scikit_learn_refuses_is_refused(arguments):
    with pytest.raises((ValueError, IndexError)):
        feature_selection.mutual_info_regression(**{"X": X, "y": Y} | arguments)
    with pytest.raises(ValueError, match=r"discrete_features|n_neighbors|n_jobs|seed|\by\b"):
        mutual_info_regression(**{"X": X, "y": Y} | arguments)
