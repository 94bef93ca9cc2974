"""Parameters, combiners, resampling, growing, workers and saving."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest
from joblib import parallel_config
from joblib.externals.loky import get_reusable_executor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    LeaveOneOut,
    PredefinedSplit,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
)
from sklearn.tree import ExtraTreeRegressor

from balancing_nb import BalancingRegressor, Network, balance
from balancing_nb.estimator import COMBINERS, FORMAT_VERSION
from balancing_nb.growth import workers

pytestmark = pytest.mark.filterwarnings("error")


def mixed(n_estimators=6, **settings):
    return BalancingRegressor([Network(), ExtraTreeRegressor()], n_estimators, random_state=0, **settings)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("members", ["network", [], Ridge, [Ridge(), "auto"], LogisticRegression(), None]),
        ("n_estimators", [0, 2.5, True, "many", None]),
        ("combiner", ["boosting", None, ["bagging"]]),
        ("resampling", ["folds", 5, KFold, None]),
        ("warm_start", ["yes"]),
        ("n_jobs", [0, 1.5]),
        ("random_state", [-1, "seed"]),
        ("verbose", ["loud"]),
    ],
)
def test_a_bad_parameter_is_named(data, name, values):
    for value in values:
        with pytest.raises(ValueError, match=f"'{name}' parameter .* must be"):
            BalancingRegressor(**{name: value}).fit(*data)


def test_a_bad_network_is_refused_before_training(data):
    with pytest.raises(ValueError, match="^The 'hidden' parameter"):
        BalancingRegressor([Ridge(), Network(hidden=0)]).fit(*data)


def test_every_listed_kind_needs_a_member(data):
    with pytest.raises(ValueError, match="n_estimators must be at least 2"):
        mixed(1).fit(*data)


@pytest.mark.parametrize("method", ["predict", "predict_members", "predict_interval", "rebalance"])
def test_not_fitted(data, method):
    with pytest.raises(NotFittedError):
        getattr(BalancingRegressor(), method)(data[0])


@pytest.mark.parametrize("combiner", COMBINERS)
def test_rebalancing_equals_fitting_with_that_combiner(data, combiner):
    model = mixed().fit(*data)
    before, other, direct = model.predict(data[0]), model.rebalance(combiner=combiner), mixed(combiner=combiner)
    assert np.array_equal(other.predict_interval(data[0]), direct.fit(*data).predict_interval(data[0]))
    assert np.allclose(other.predict(data[0]), other.weights_ @ model.predict_members(data[0]))
    other.members[0].set_params(hidden=9)
    assert np.array_equal(model.predict(data[0]), before) and model.members[0].hidden == 4


def test_a_combiner_that_scribbles_harms_nothing(data):
    def scribbler(pool, outputs):
        outputs -= pool.y
        pool.counts[:], pool.y, pool.sample_weight[:] = 1, None, 0
        return [1 / len(pool)] * len(pool)

    model, clean = mixed(combiner=scribbler).fit(*data), mixed(combiner="bagging").fit(*data)
    assert model.summary().equals(clean.summary()) and model.oob_rmse_ == clean.oob_rmse_


def test_a_lambda_combines(data):
    model = mixed(combiner=lambda pool, outputs: np.arange(6) == 2).fit(*data)
    assert np.allclose(model.rebalance(data[0][:9]).predict(data[0]), model.predict_members(data[0])[2])


@pytest.mark.parametrize("weights", [np.ones(6), np.ones(2) / 2, [2, -1, 0, 0, 0, 0], np.full(6, np.nan), None])
def test_a_combiner_must_return_weights(data, weights):
    with pytest.raises(ValueError, match="combiner"):
        mixed(combiner=lambda pool, outputs: weights).fit(*data)


def test_sample_weights_count_in_training_errors_and_ambiguity(data):
    X, y = data
    heavy = np.arange(120) % 2 == 0
    weights = np.where(heavy, 1000, 1)
    model = mixed(10, combiner="balancing").fit(X, y + 50 * ~heavy, weights)
    assert abs(np.mean(model.predict_members(X)[::2] - y)) < 5 and model.errors_.min() < 100
    assert np.allclose(model.weights_, balance(model.errors_, model.pool_.outputs, weights), atol=1e-6)
    for order in slice(None), slice(None, None, -1):
        assert np.allclose(model.rebalance(X[order], sample_weight=weights[order]).weights_, model.weights_, atol=1e-6)
        assert np.allclose(model.rebalance(X[order]).weights_, balance(model.errors_, model.pool_.outputs), atol=1e-6)
    with pytest.raises(ValueError, match="X must be given"):
        model.rebalance(sample_weight=weights)


@pytest.mark.parametrize("size", [1e-300, 0.1, 1e308])
def test_equal_weights_are_no_weights(data, size):
    assert np.array_equal(mixed().fit(*data, np.full(120, size)).weights_, mixed().fit(*data).weights_)


@pytest.mark.parametrize(
    "splitter",
    [
        KFold(3),
        TimeSeriesSplit(3),
        RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
        ShuffleSplit(1, random_state=0),
        PredefinedSplit(np.repeat([-1, 0], [100, 20])),
        GroupKFold(3),
        GroupShuffleSplit(1, random_state=0),
    ],
    ids=lambda splitter: type(splitter).__name__,
)
def test_every_kind_meets_every_split(data, splitter):
    groups = np.arange(120) // 5 if "Group" in type(splitter).__name__ else None
    model = mixed("auto", resampling=splitter).fit(*data, groups=groups)
    expected = np.array([np.isin(np.arange(120), train) for train, _ in splitter.split(*data, groups)])
    assert np.array_equal(model.pool_.counts, expected.repeat(2, axis=0))
    assert np.array_equal(np.isnan(model.oob_prediction_), expected.all(axis=0))
    assert np.isfinite(model.predict_interval(data[0])).all() and np.isfinite(model.relevance(*data)).all(axis=None)


def test_a_predefined_split_lists_the_rows_as_given(data):
    folds, weights = np.arange(120) % 2, np.arange(120) % 3
    model = BalancingRegressor(Ridge(), resampling=PredefinedSplit(folds)).fit(*data, weights)
    assert np.array_equal(model.pool_.counts[0], folds[weights > 0])
    with pytest.raises(ValueError, match="resampling lists 60"):
        model.set_params(resampling=PredefinedSplit(folds[:60])).fit(*data)


def test_a_splitter_may_not_cut_groups(data):
    with pytest.raises(ValueError, match="both sides"), pytest.warns(UserWarning, match="groups"):
        mixed(resampling=KFold(3)).fit(*data, groups=np.arange(120) % 10)


def test_too_many_splits_are_refused_before_they_are_made():
    with pytest.raises(ValueError, match="resampling asks for 100,000 members.* GB"):
        BalancingRegressor(Ridge(), 5, resampling=LeaveOneOut()).fit(np.ones((100_000, 1)), np.ones(100_000))


@pytest.mark.parametrize("resampling", ["bootstrap", ShuffleSplit(9)])
def test_growing_gives_the_pool_of_one_fit(data, resampling):
    model = BalancingRegressor(ExtraTreeRegressor(), 8, resampling=resampling, random_state=0)
    expected = model.fit(*data).predict(data[0])
    model.set_params(n_estimators=3).fit(*data).set_params(n_estimators=8, warm_start=True).fit(*data)
    assert np.array_equal(model.predict(data[0]), expected)


def test_growing_a_copy_with_other_settings_leaves_the_original(frame):
    X, y = frame
    model = mixed(warm_start=True).fit(X, y)
    before, grown = copy.deepcopy(model), model.rebalance(X[:20], "bagging")
    grown.set_params(members=Ridge(), resampling=KFold(3), n_estimators=9).fit(X.iloc[:, ::-1], y)
    assert np.array_equal(grown.predict_members(X)[:6], before.predict_members(X))
    assert np.array_equal(grown.pool_.counts[:6], before.pool_.counts) and grown.pool_.counts[6:].max() == 1
    assert grown.summary().kind.tolist()[6:] == ["Ridge"] * 3 and np.allclose(grown.weights_, 1 / 9)
    assert model.summary().equals(before.summary())
    assert np.array_equal(model.predict_interval(X), before.predict_interval(X))


def test_growing_needs_more_members_and_the_same_data(data):
    X, y = data
    model = mixed(warm_start=True).fit(X, y)
    before = model.predict(X)
    with pytest.warns(UserWarning, match="no member is trained"):
        model.fit(X, y)
    with pytest.raises(ValueError, match="at least 6"):
        model.set_params(n_estimators=4).fit(X, y)
    for other in (X[::-1], y[::-1]), (X, y + 1), (X[1:], y[1:]), (X, y, y), (X, y, None, np.arange(120) // 2):
        with pytest.raises(ValueError, match="the same X"):
            model.set_params(n_estimators=8).fit(*other)
    assert np.array_equal(model.predict(X), before)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing", "sequential"])
def test_workers_do_not_change_the_model(frame, backend, monkeypatch):
    expected = mixed().fit(*frame).predict_interval(frame[0])
    monkeypatch.setattr(workers, "workers_pay", lambda elapsed, done, left, n_workers: done > 0 and n_workers > 1)
    with parallel_config(backend=backend, max_nbytes=100):
        model = mixed(n_jobs=2).fit(*frame)
    get_reusable_executor().shutdown(kill_workers=True)
    assert np.array_equal(model.predict_interval(frame[0]), expected)


def test_the_progress_bar_counts_members(data, capsys):
    mixed().fit(*data)
    assert capsys.readouterr() == ("", "")
    mixed(verbose=True).fit(*data)
    shown = capsys.readouterr().err
    assert "/6" in shown and "round 1: 6 members, out-of-bag RMSE" in shown


def test_the_default_model_predicts_the_same_in_a_new_process(frame, tmp_path):
    X, y = frame
    model = BalancingRegressor(random_state=0).fit(X, y)
    assert model.oob_rmse_ < 0.25 * y.std() and model.summary().kind.nunique() > 1
    (tmp_path / "saved").write_bytes(pickle.dumps((model, X, model.predict_interval(X))))
    script = "import pickle, numpy; m, X, p = pickle.load(open('saved', 'rb')); "
    script += "assert numpy.array_equal(m.predict_interval(X), p)"
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


def test_a_later_format_is_refused(data):
    state = mixed().fit(*data).__getstate__() | {"format_version": FORMAT_VERSION + 1}
    with pytest.raises(ValueError, match="Upgrade"):
        BalancingRegressor().__setstate__(state)


def test_the_model_does_not_grow_with_cells_of_the_table():
    X = np.random.default_rng(0).normal(size=(2000, 200))
    assert len(pickle.dumps(BalancingRegressor(Ridge(), 3).fit(X, X[:, 0]))) < X.nbytes / 4
