"""The classifier: its labels, its members, and what its probabilities and sets are worth."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibrationDisplay
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import (
    ConfusionMatrixDisplay,
    PrecisionRecallDisplay,
    RocCurveDisplay,
    average_precision_score,
    log_loss,
    roc_auc_score,
)
from sklearn.model_selection import KFold, StratifiedKFold, TimeSeriesSplit, TunedThresholdClassifierCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from balancing_nb import BalancingClassifier, BalancingRegressor, Network
from balancing_nb.inputs.dataset import prepare
from balancing_nb.inputs.target import Classes
from balancing_nb.learners.batches import train_batch
from balancing_nb.learners.classes import Classifying
from balancing_nb.learners.derived import Derived
from balancing_nb.learners.linear import Logistic

pytestmark = pytest.mark.filterwarnings("error")
EVERY_KIND = {"resampling": KFold(3, shuffle=True), "random_state": 0}


def customers(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"size": rng.normal(size=n_rows), "town": rng.choice(list("abc"), n_rows)})
    chance = expit(2 * X["size"] + 3 * (X["town"] == "b") - 1)
    return X.assign(noise=rng.random(n_rows)), np.where(rng.random(n_rows) < chance, "yes", "no"), chance.to_numpy()


def quick(members=None, n_estimators=6, **settings):
    return BalancingClassifier(members or LogisticRegression(), n_estimators, random_state=0, **settings)


def assert_probabilities(probabilities):
    assert probabilities.min() > 0 and np.allclose(probabilities.sum(axis=1), 1, rtol=0, atol=1e-12)


@pytest.fixture(scope="module")
def model():
    return BalancingClassifier(n_estimators=45, random_state=0).fit(*customers(600)[:2])


def test_probabilities_are_near_the_true_ones_and_the_estimates_hold(model):
    X, y, chance = customers(3000, seed=1)
    probabilities = model.predict_proba(X)
    assert_probabilities(probabilities)
    assert np.abs(probabilities[:, 1] - chance).mean() < 0.05
    assert abs(model.oob_log_loss_ - log_loss(y, probabilities)) < 0.06
    assert abs(model.oob_accuracy_ - model.score(X, y)) < 0.04
    assert np.isclose(model.oob_log_loss_, log_loss(customers(600)[1], model.oob_proba_))


def test_a_row_is_predicted_alike_alone_and_after_saving(model):
    X = customers(40, seed=1)[0]
    assert np.allclose(model.predict_proba(X[7:8]), model.predict_proba(X)[7], atol=1e-6)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(X))
    assert model.predict_members(X).shape == (45, 40, 2)


def test_sets_cover_are_nested_and_are_never_empty(model):
    X, y, _ = customers(3000, seed=1)
    sets = model.predict_set(X, [0.5, 0.9, 0.97, 0.9999])
    coverage = sets[:, np.arange(len(y)), (y == "yes").astype(int)].mean(axis=1)
    assert abs(coverage[1] - 0.9) < 0.03 and abs(coverage[2] - 0.97) < 0.02 and sets[3].all()
    assert (sets[0].sum(axis=1) == 1).all() and (sets[:-1] <= sets[1:]).all()
    assert np.array_equal(model.predict_set(X), sets[1])
    with pytest.raises(ValueError, match="level must be"):
        model.predict_set(X, 90)


@pytest.mark.parametrize("change", [{"size": np.nan}, {"town": "new"}, {"town": None}], ids=str)
def test_an_unknown_cell_makes_a_row_less_sure(model, change):
    X, y, _ = customers(1000, seed=1)
    known, unknown = model.predict_proba(X), model.predict_proba(X.assign(**change))
    assert unknown.max(axis=1).mean() < known.max(axis=1).mean() - 0.04
    assert log_loss(y, unknown) < np.log(2)


def test_an_unknown_cell_that_does_not_matter_changes_little(model):
    X = customers(300, seed=1)[0]
    assert np.abs(model.predict_proba(X) - model.predict_proba(X.assign(noise=np.nan))).mean() < 0.03


def test_summary_relevance_and_rebalance(model):
    X, y, _ = customers(600)
    assert np.isclose(model.summary()["weight"].sum(), 1)
    assert model.relevance(X, y, n_repeats=1)["relevance"].rank().tolist() == [3, 2, 1]
    with pytest.raises(ValueError, match="'maybe', which was no class"):
        model.relevance(X, np.where(y == "yes", "maybe", y))
    for other in model.rebalance(combiner="bumping"), model.rebalance(X[:50], "balancing"):
        assert_probabilities(other.predict_proba(X))
        assert other.oob_log_loss_ != model.oob_log_loss_


LABELS = {
    "booleans": lambda yes: yes,
    "negative": lambda yes: np.where(yes, 7, -1),
    "whole floats": lambda yes: yes * 2.0,
    "list": lambda yes: [["b", "a"][int(each)] for each in yes],
    "mixed": lambda yes: [[0, "gone"][int(each)] for each in yes],
    "category": lambda yes: pd.Series(pd.Categorical.from_codes(yes.astype(int), ["stay", "go", "unused"])),
    "nullable": lambda yes: pd.Series(yes, dtype="boolean"),
    "dates": lambda yes: np.datetime64("2024-01-01") + yes.astype("timedelta64[D]"),
    "tuples": lambda yes: pd.Series([[(1, "a"), (2, "b")][int(each)] for each in yes]),
}


@pytest.mark.parametrize("name", LABELS)
def test_labels_of_any_type_come_back_as_they_were(name):
    X, y, _ = customers(100)
    labels, plain = LABELS[name](y == "yes"), quick().fit(X, y).predict(X)
    assert list(quick().fit(X, labels).predict(X)) == list(LABELS[name](plain == "yes"))


@pytest.mark.parametrize(
    "y, message",
    [
        (["a"] * 100, "only one class, 'a'"),
        (np.linspace(0, 1, 100), "continuous.*BalancingRegressor"),
        (pd.Series([0.5, 1, 2, 3] * 25, dtype=object), "continuous.*BalancingRegressor"),
        (np.arange(100) * 1000, "too many to be classes.*BalancingRegressor"),
        (["a", "b", None, "a"] * 25, "missing"),
        (["a", "b"], "lengths"),
        (np.eye(2)[[0, 1] * 50], "MultiOutputClassifier"),
    ],
)
def test_a_bad_target_is_refused(y, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(customers(100)[0], y)


def test_each_estimator_points_to_the_other():
    X, y, _ = customers(30)
    with pytest.raises(ValueError, match="BalancingClassifier"):
        BalancingRegressor().fit(X, y)
    with pytest.raises(ValueError, match="a scikit-learn classifier"):
        quick(Ridge()).fit(X, y)


def test_folds_spread_the_classes_and_keep_groups_and_copies_together():
    X, y, _ = customers(200)
    y = np.where(np.arange(200) % 20 == 0, "rare", y)
    held_out = BalancingClassifier(n_estimators=10, random_state=0).fit(X, y).pool_.held_out
    assert (held_out[:, y == "rare"].sum(axis=1) == 2).all()
    held_out = BalancingClassifier(n_estimators=10, random_state=0).fit(X, y, groups=np.arange(200) // 4).pool_.held_out
    assert (held_out[:, y == "rare"].sum(axis=1) == 2).all() and not np.diff(held_out.reshape(10, -1, 4)).any()
    twice = BalancingClassifier(n_estimators=10, random_state=0).fit(pd.concat([X, X]), np.tile(y, 2))
    assert np.array_equal(*np.hsplit(twice.pool_.held_out, 2)) and twice.oob_accuracy_ < 0.85
    assert_probabilities(twice.predict_proba(X))


@pytest.mark.parametrize("sizes", [(60, 1), (40, 40, 2, 1), (3, 2)], ids=str)
def test_every_kind_copes_with_classes_of_one_or_two_rows(sizes):
    X, y = make_blobs(list(sizes), random_state=0)
    model = BalancingClassifier(**EVERY_KIND).fit(X, y)
    assert_probabilities(model.predict_proba(X))
    assert np.isfinite(model.errors_).all() and np.isfinite(model.oob_log_loss_)


def test_one_positive_in_a_thousand():
    X = np.random.default_rng(0).normal(size=(8000, 3))
    y = X[:, 0] > np.quantile(X[:4000, 0], 0.999)
    chance = BalancingClassifier(n_estimators=20, random_state=0).fit(X[:4000], y[:4000]).predict_proba(X[4000:])[:, 1]
    assert 0.0003 < chance.mean() < 0.003 and chance[y[4000:]].min() > np.quantile(chance, 0.98)


def test_a_hundred_classes():
    X, y = make_blobs(1200, 8, centers=100, random_state=0)
    model = BalancingClassifier(n_estimators=8, random_state=0).fit(X[:900], y[:900])
    assert model.score(X[900:], y[900:]) > 0.97 and model.predict_set(X[900:]).sum(axis=1).mean() < 1.1


def test_many_labels_and_many_classes():
    rng = np.random.default_rng(0)
    shop = rng.integers(80, size=800)
    X = pd.DataFrame({"shop": [f"shop {chr(65 + each % 26)}{chr(65 + each // 26)}" for each in shop]})
    assert quick(DecisionTreeClassifier()).fit(X, shop % 9).oob_accuracy_ > 0.9


def test_crossed_members_read_labels_that_come_only_twice():
    shop = np.random.default_rng(0).permutation(600) // 2
    X = pd.DataFrame({"shop": pd.Categorical(shop)})
    crossed = Derived(Classifying(Logistic()), n_crossings=1)
    data, counts = prepare(X, shop % 2, None, None, target_type=Classes), (np.arange(600) < 500)[None] * 1
    member = train_batch(crossed, data, counts, counts == 0, np.random.default_rng(0))
    assert np.mean(member.predict(data.inputs)[0, 500:].argmax(axis=1) == shop[500:] % 2) > 0.8


class NamesOnly(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, self.inner_ = np.unique(y), LogisticRegression().fit(X, y)
        return self

    def predict(self, X):
        return self.inner_.predict(X)


MEMBERS = [
    Network(),
    LinearSVC(),
    NamesOnly(),
    KNeighborsClassifier(15),
    HistGradientBoostingClassifier(early_stopping=True, max_depth=2),
    make_pipeline(make_column_transformer((OneHotEncoder(), ["town"]), ("passthrough", ["size"])), GaussianNB()),
]


@pytest.mark.parametrize("member", MEMBERS, ids=lambda member: type(member).__name__)
@pytest.mark.parametrize("lone_class", [False, True])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_classifier_can_be_a_member(member, lone_class):
    (X, y, _), (X_new, y_new, chance) = customers(300), customers(1000, seed=1)
    model = quick(member).fit(X, np.where(lone_class & (np.arange(300) == 0), "lone", y))
    assert_probabilities(model.predict_proba(X_new))
    best = np.mean((chance > 0.5) == (y_new == "yes"))
    assert model.score(X_new, y_new) > best - 0.06 and np.isfinite(model.errors_).all()


@pytest.mark.parametrize("library", ["xgboost", "catboost"])
def test_boosters_stop_early_on_words_with_a_class_that_some_never_see(library):
    module, (X, y, _) = pytest.importorskip(library), customers(200)
    if library == "xgboost":
        member = module.XGBClassifier(n_estimators=50, early_stopping_rounds=3, n_jobs=1)
    else:
        member = module.CatBoostClassifier(
            50, early_stopping_rounds=3, verbose=0, allow_writing_files=False, thread_count=1
        )
    model = quick(member).fit(X, np.where(np.arange(200) == 0, "alone", y))
    assert np.isfinite(model.errors_).all() and model.score(X, y) > 0.75


def test_class_weights_go_by_label():
    X, y, _ = customers(200)
    by_label = quick(LogisticRegression(class_weight={1: 9})).fit(X, np.where(y == "yes", 2, 1))
    assert by_label.predict_members(X)[..., 0].mean() > quick().fit(X, y).predict_members(X)[..., 0].mean() + 0.2


def test_calibration_mends_members_that_are_too_sure():
    (X, y, _), (X_new, y_new, _) = customers(600), customers(2000, seed=1)
    model = quick(DecisionTreeClassifier(), 4, resampling=StratifiedKFold(4)).fit(X, y)
    averaged = np.tensordot(model.weights_, model.predict_members(X_new), 1)
    assert log_loss(y_new, model.predict_proba(X_new)) < 0.6 < log_loss(y_new, averaged)


def test_weights_count_and_rows_of_weight_zero_change_nothing():
    X, y, _ = customers(200)
    y, weights = np.where(np.arange(200) < 150, y, "other"), (np.arange(200) < 150) * np.where(y == "yes", 4, 1)
    model, without = quick().fit(X, y, weights), quick().fit(X[:150], y[:150], weights[:150])
    assert np.array_equal(model.predict_proba(X), without.predict_proba(X)) and np.isnan(model.oob_proba_[150:]).all()
    assert model.predict_proba(X)[:, 1].mean() > quick().fit(X[:150], y[:150]).predict_proba(X)[:, 1].mean() + 0.1


def test_time_limit_warm_start_workers_and_a_time_series_split():
    X, y, _ = customers(150)
    limited = BalancingClassifier(time_limit=0.01).fit(X, y)
    again = clone(limited).set_params(**limited.repeat_with_, n_jobs=2).fit(X, y)
    assert np.array_equal(again.predict_proba(X), limited.predict_proba(X))
    assert len(again.set_params(warm_start=True, n_estimators=25).fit(X, y).weights_) == 25
    assert quick(resampling=TimeSeriesSplit(3)).fit(X, y).score(X, y) > 0.75


def test_displays_and_a_tuned_threshold(model):
    X, y, chance = customers(300, seed=1)
    assert RocCurveDisplay.from_estimator(model, X, y).roc_auc > roc_auc_score(y, chance) - 0.02
    best = average_precision_score(y == "yes", chance)
    assert PrecisionRecallDisplay.from_estimator(model, X, y).average_precision > best - 0.02
    assert ConfusionMatrixDisplay.from_estimator(model, X, y).confusion_matrix.trace() == np.sum(model.predict(X) == y)
    curve = CalibrationDisplay.from_estimator(model, X, y, n_bins=3, strategy="uniform")
    assert np.abs(curve.prob_true - curve.prob_pred).max() < 0.15
    plt.close("all")
    assert 0.2 < TunedThresholdClassifierCV(quick(), cv=2).fit(X, y).best_threshold_ < 0.8
