"""Members of every make: what they are given, and what happens when they misbehave."""

import os
import threading
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from joblib.externals.loky import get_reusable_executor
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Lasso, Ridge
from sklearn.model_selection import GridSearchCV, KFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_info, threadpool_limits

from balancing_nb import BalancingRegressor, Network

pytestmark = pytest.mark.filterwarnings("error")


class Spy(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.y_ = y
        return self

    def predict(self, X):
        return np.full(len(X), self.y_.mean())


class WeightedSpy(Spy):
    def fit(self, X, y, sample_weight=None):
        self.weights_ = sample_weight
        return super().fit(X, y)


class Faulty(Spy):
    def __init__(self, fault=np.nan):
        self.fault = fault

    def predict(self, X):
        if isinstance(self.fault, BaseException):
            raise self.fault
        return np.full(len(X), self.fault)


def fitted_members(model):
    return [batch.model.model for _, batch in model.ensemble_.members.batches]


def by_name():
    return make_pipeline(make_column_transformer((OneHotEncoder(), ["town"]), ("passthrough", ["size"])), Ridge())


def catboost(**settings):
    return pytest.importorskip("catboost").CatBoostRegressor(
        20, 0.4, 3, verbose=0, allow_writing_files=False, thread_count=1, **settings
    )


@pytest.mark.parametrize(
    "member",
    [
        catboost,
        lambda: make_pipeline(catboost(cat_features=("town",))),
        HistGradientBoostingRegressor(max_iter=30, min_samples_leaf=5, early_stopping=True),
        KNeighborsRegressor(3),
        Network((8, 8), "relu", weight_decay=0.01),
        by_name(),
        GridSearchCV(by_name(), {"ridge__alpha": [0.1, 1]}, cv=2),
        TransformedTargetRegressor(by_name(), transformer=StandardScaler()),
        BalancingRegressor(Ridge(), 3),
    ],
    ids=lambda member: type(member).__name__,
)
def test_any_regressor_is_a_member(frame, member):
    (X, y), member = frame, member() if callable(member) else member
    model = BalancingRegressor(member, 3, random_state=0).fit(X, y, np.arange(150) % 3 + 1)
    assert model.score(X, y) > 0.8 and not getattr(member, "n_features_in_", 0)
    assert np.array_equal(model.predict(X.iloc[:, ::-1]), model.predict(X))


def test_polars_equals_pandas(frame):
    X, y = frame
    model, polars = BalancingRegressor([by_name(), Network()], 4, random_state=0), pl.from_pandas(X)
    expected, relevance = model.fit(X, y).predict(X), model.relevance(X, y)
    assert np.allclose(model.fit(polars, pl.Series(y)).predict(polars), expected)
    assert np.allclose(model.relevance(polars, pl.Series(y)), relevance)


def test_a_pipeline_may_read_text_that_the_encoder_drops():
    X, y = pd.DataFrame({"note": [f"{['cheap', 'dear'][i % 2]} no{i}" for i in range(60)]}), np.arange(60) % 2
    member = make_pipeline(make_column_transformer((CountVectorizer(), "note")), Ridge())
    model = BalancingRegressor(member, 5, random_state=0).fit(X, y)
    assert model.oob_rmse_ < 0.1 and model.relevance(X, y).relevance["note"] > 0.2


@pytest.mark.parametrize("wrap", [lambda spy: spy, lambda spy: make_pipeline(StandardScaler(), spy)])
def test_members_get_their_own_rows_and_no_others(data, wrap):
    X, y, weights = data[0], np.arange(120.0), np.tile([0.5, 1.5], 60)
    repeated = BalancingRegressor(wrap(Spy()), 1).fit(X, y)
    weighted = BalancingRegressor(wrap(WeightedSpy()), 1).fit(X, y, weights)
    spy, weighted_spy = (getattr(m, "_final_estimator", m) for m in fitted_members(repeated) + fitted_members(weighted))
    assert np.array_equal(spy.y_, y.repeat(repeated.pool_.counts[0]))
    drawn = weighted.pool_.counts[0]
    assert np.array_equal(weighted_spy.y_, y[drawn > 0])
    assert np.allclose(weighted_spy.weights_, (drawn * weights)[drawn > 0])


def test_weights_become_repeats_for_a_member_without_them(data):
    y = np.arange(120) % 2
    assert np.allclose(BalancingRegressor(Spy(), 5).fit(data[0], y, 1 + 98 * y).predict(data[0]), 0.99, atol=0.02)


def test_mlp_never_sees_a_batch_without_weight(data):
    with pytest.warns(ConvergenceWarning):
        model = BalancingRegressor(MLPRegressor(batch_size=1, max_iter=1), 2).fit(*data)
    assert np.isfinite(model.errors_).all()


@pytest.mark.parametrize("member", [Ridge(), DecisionTreeRegressor(), make_pipeline(TargetEncoder(cv=2), Ridge())])
def test_category_codes_do_not_leak_the_target(member):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"shop": [f"s{i % 200}" for i in range(600)]}), rng.normal(size=600)
    model = BalancingRegressor(member, 3, random_state=0).fit(X, y)
    assert len(model.ensemble_.encoder.codes_) == 1 and model.oob_rmse_ > 0.97 * y.std()
    outputs, spoilt = model.pool_.outputs[0], np.where(model.pool_.held_out[0], 99.5, y)
    assert np.array_equal(model.fit(X, spoilt).pool_.outputs[0], outputs)


def test_a_splitter_inside_a_member_is_seeded(data):
    search = GridSearchCV(Ridge(), {"alpha": [1]}, cv=KFold(2, shuffle=True))
    first, second = (fitted_members(BalancingRegressor(search, 1, random_state=0).fit(*data))[0] for _ in range(2))
    assert first.best_score_ == second.best_score_ and search.cv.random_state is None


def test_category_codes_carry_signal():
    shop = np.arange(1500) % 150
    X, y = pd.DataFrame({"shop": [f"s{i}" for i in shop]}), np.random.default_rng(0).normal(size=150)[shop]
    model = BalancingRegressor([Network(), Ridge()], 6, random_state=0).fit(X, y)
    assert model.oob_rmse_ < 0.5 * y.std() and abs(model.predict(pd.DataFrame({"shop": ["new"]}))[0]) < 0.6


@pytest.mark.parametrize(
    ("fault", "cause"), [(np.nan, "NaN"), (np.inf, "infinity"), (1e30, "diverged"), (OSError("no disk"), "no disk")]
)
def test_a_failing_member_gets_no_weight_and_one_warning(data, fault, cause):
    X, y = data
    with pytest.warns(FitFailedWarning, match=f"3 of 6 .*Faulty.*{cause}") as caught:
        model = BalancingRegressor([Faulty(fault), Ridge()], 6, "bagging", warm_start=True).fit(X, y)
    assert len(caught) == 1 and caught[0].filename == __file__
    assert np.allclose(model.weights_, [0, 1 / 3] * 3) and np.isinf(model.errors_[::2]).all()
    assert np.isnan(model.predict_members(X)[::2]).all() and cause in model.summary().failure[0]
    model.set_params(members=Ridge(), n_estimators=8).fit(X, y)
    assert np.allclose(model.predict_members(X)[[1, 3, 5, 6, 7]], model.pool_.outputs)
    assert np.isfinite(model.rebalance(X[:9], "balancing").predict_interval(X)).all()
    assert np.isfinite(model.relevance(X, y)).all(axis=None)
    with pytest.raises(ValueError, match=f"All 2 members failed.*{cause}"):
        BalancingRegressor(Faulty(fault), 2).fit(X, y)


def test_a_member_without_a_number_for_a_new_row_has_no_say_there(data):
    class Root(Spy):
        def predict(self, X):
            return np.where(X[:, 0] < 0, np.nan, 1.0)

    X, y = data
    model = BalancingRegressor([make_pipeline(Root()), Ridge()], 2, "bagging").fit(X, y)
    with pytest.warns(RuntimeWarning, match="NaN"):
        assert np.allclose(model.predict(-X), model.predict_members(-X)[1].clip(0))
        assert np.isfinite(model.predict_interval(-X)).all()
    with pytest.raises(ValueError, match="every member with weight"):
        model.rebalance(combiner=lambda pool, outputs: [1, 0]).predict(-X)


def test_a_warning_of_many_members_is_given_once(data):
    with pytest.warns(ConvergenceWarning, match="^Lasso: ") as caught:
        BalancingRegressor(Lasso(1e-6, max_iter=1), 10).fit(*data)
    assert len(caught) == 1


def test_threads_leave_the_warning_system_as_it_was(data):
    with warnings.catch_warnings(record=True, action="always") as caught, parallel_config(backend="threading"):
        BalancingRegressor(Network((32, 32), max_epochs=5), 2, n_jobs=2).fit(*data)
        BalancingRegressor(KNeighborsRegressor(), 20, n_jobs=2).fit(*data)
        warnings.warn("still heard", stacklevel=1)
    assert str(caught[-1].message) == "still heard"


def test_an_interrupt_that_mlp_swallows_still_stops_the_fit(data, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPRegressor, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        BalancingRegressor(MLPRegressor(), 5).fit(*data)


def test_a_member_that_works_in_place_cannot_change_the_callers_table(data):
    X, y = data
    original, member = X.copy(), make_pipeline(FunctionTransformer(lambda X: np.multiply(X, 2, out=X)), Ridge())
    model = BalancingRegressor(member, 3).fit(X, y)
    assert model.score(X, y) > 0.5 and np.array_equal(X, original)


def test_prediction_runs_only_members_with_weight(data):
    model = BalancingRegressor([Faulty(1e3), Ridge()], 2, "bumping").fit(*data)
    fitted_members(model)[0].fault = AssertionError("It was run.")
    assert model.score(*data) > 0.5


def boosters(library):
    module = pytest.importorskip(library)
    if library == "lightgbm":
        return module.LGBMRegressor(n_estimators=300, learning_rate=0.5, early_stopping_round=3, verbose=-1, n_jobs=1)
    if library == "xgboost":
        return module.XGBRegressor(n_estimators=300, learning_rate=0.5, early_stopping_rounds=3, n_jobs=1)
    return module.CatBoostRegressor(
        300, 0.5, 3, early_stopping_rounds=3, verbose=0, allow_writing_files=False, thread_count=1
    )


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost"])
def test_boosters_stop_on_their_out_of_bag_rows(data, library, piped, capsys):
    member = make_pipeline(StandardScaler(), boosters(library)) if piped else boosters(library)
    model = BalancingRegressor(member, 2, random_state=0).fit(*data)
    for fitted, error in zip(fitted_members(model), model.summary().validation_error, strict=True):
        *_, scores = (fitted[-1] if piped else fitted).evals_result_.values()
        ((metric, curve),) = scores.items()
        assert len(curve) < 300 and np.isclose(min(curve) ** (1 if metric == "l2" else 2), error, rtol=1e-3)
    assert not capsys.readouterr().out


@pytest.mark.parametrize("settings", [{}, {"random_seed": 1}, {"random_state": 1}])
def test_catboost_is_seeded_differently_for_each_member(data, settings):
    def seeds(seed):
        return [
            m.random_seed_
            for m in fitted_members(BalancingRegressor(catboost(**settings), 3, random_state=seed).fit(*data))
        ]

    assert seeds(0) == seeds(0) and len({*seeds(0), *seeds(1)}) == 6


def test_a_setting_for_each_column_lands_on_its_column_or_is_refused(frame):
    X, y = frame
    numbers, falling = X[["noise", "size"]], HistGradientBoostingRegressor(max_iter=5, monotonic_cst=[0, -1])
    along_size = pd.DataFrame({"noise": 0.5, "size": np.linspace(-2, 2, 20)})
    assert (np.diff(BalancingRegressor(falling, 2).fit(numbers, y).predict(along_size)) <= 0).all()
    for table, member in [
        (X[["town", "size"]], falling),
        (numbers.assign(noise=1), falling),
        (numbers, HistGradientBoostingRegressor(monotonic_cst={"size": 1})),
        (numbers, HistGradientBoostingRegressor(categorical_features=[0])),
        (X[["town", "size"]], GridSearchCV(falling, {"max_depth": [2]})),
    ]:
        with pytest.raises(ValueError, match="make_pipeline"):
            BalancingRegressor(member, 2).fit(table, y)


def test_rows_in_a_splitters_gap_neither_train_nor_validate(data):
    X, y = data
    splitter = TimeSeriesSplit(2, gap=10, test_size=20)
    model = BalancingRegressor([Network(), Ridge()], resampling=splitter, random_state=0).fit(X, y)
    spoilt = BalancingRegressor([Network(), Ridge()], resampling=splitter, random_state=0)
    spoilt.fit(X, np.where((np.arange(120) // 10) == 7, y[::-1], y))  # the first split's gap
    assert np.flatnonzero(model.pool_.held_out[0]).tolist() == list(range(80, 100))
    assert np.flatnonzero(model.pool_.counts[0]).tolist() == list(range(70))
    assert model.summary().validation_error[1] == spoilt.summary().validation_error[1]


def test_fits_in_two_threads_leave_the_process_as_it_was(data):
    first_is_in, second_is_in, first_is_done = (threading.Event() for _ in range(3))

    def fit(started, wait_for, done):
        def pause(pool, outputs):
            started.set()
            assert wait_for.wait(20)
            return np.full(len(pool), 1 / len(pool))

        BalancingRegressor(Ridge(), 3, pause).fit(*data)
        done.set()

    with threadpool_limits(2):
        before = list(warnings.filters), warnings.showwarning, threadpool_info()
        first = threading.Thread(target=fit, args=(first_is_in, second_is_in, first_is_done))
        first.start()
        first_is_in.wait(20)
        fit(second_is_in, first_is_done, threading.Event())
        first.join()
        assert (warnings.filters, warnings.showwarning, threadpool_info()) == before


def test_a_member_that_kills_its_worker_fails_like_one_that_raises(data):
    caller = os.getpid()
    killer = make_pipeline(FunctionTransformer(lambda X: X if os.getpid() == caller else os._exit(1)), Ridge())
    with pytest.warns(FitFailedWarning, match="1 of 3 .*killed its worker"):
        model = BalancingRegressor([Ridge(), killer, Network()], 3, n_jobs=2, random_state=0).fit(*data)
    get_reusable_executor().shutdown(kill_workers=True)
    assert model.weights_[1] == 0 and model.score(*data) > 0.5


def test_other_libraries_may_assign_the_feature_names(frame):
    X, y = frame
    model = BalancingRegressor(Ridge(), 3).fit(X, y)
    expected, model.feature_names_in_ = model.predict(X), None  # as shap does, before it passes arrays
    assert np.allclose(model.predict(X.to_numpy()), expected)
