"""The default pool's rounds. The clock is a made-up one, so that nothing here depends on the machine's speed."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

from balancing_nb import BalancingRegressor, Network
from balancing_nb.growth import rounds, schedule, workers
from balancing_nb.learners.recipe import recipe

pytestmark = pytest.mark.filterwarnings("error")


class MadeUpTime:
    """Passes only when a member is trained: `pace` times its estimate, or `pace` seconds if it has none."""

    def __init__(self, pace):
        self.now, self.pace = 0.0, pace

    def perf_counter(self):
        return self.now

    def run_task(self, data, task, run=workers.run_task):
        estimate = recipe(*data.inputs.matrix.shape).seconds_of([task.kind.name]) or 1
        self.now += self.pace(task.kind.name) * estimate * len(task.numbers)
        return run(data, task)


@pytest.fixture
def made_up_time(monkeypatch):
    def install(pace):
        time = MadeUpTime(pace)
        monkeypatch.setattr(workers, "run_task", time.run_task)
        for module in rounds, schedule:
            monkeypatch.setattr(module, "time", time)
        return time

    return install


def assert_repeats(model, X, y):
    again = BalancingRegressor(**model.get_params(deep=False) | model.repeat_with_).fit(X, y)
    assert np.array_equal(again.predict_interval(X), model.predict_interval(X))


@pytest.mark.parametrize(("limit", "pace"), [(100, 100), (100, 30), (0.01, 100)])
def test_a_time_limit_is_kept_and_the_fit_can_be_repeated(data, made_up_time, limit, pace):
    time = made_up_time(lambda name: pace)
    model = BalancingRegressor(time_limit=limit).fit(*data)
    first_round = sum(step.n_folds for step in recipe(*data[0].shape).first_round)
    assert len(model.weights_) == first_round if limit < 1 else time.now <= limit and len(model.weights_) > first_round
    assert_repeats(model, *data)


def test_a_step_that_proves_slow_is_given_up(data, made_up_time):
    time = made_up_time(lambda name: 300 if name == "corrected network" else 10)
    model = BalancingRegressor(time_limit=100, random_state=0).fit(*data)
    assert 30 < time.now < 100 and "corrected network" not in set(model.summary().kind)
    assert_repeats(model, *data)


@pytest.mark.parametrize("members", [Ridge(), [Network(max_epochs=5), Ridge()]], ids=["ridge", "mixed"])
def test_a_time_limit_on_own_members(data, made_up_time, members):
    time = made_up_time(lambda name: 1)
    model = BalancingRegressor(members, time_limit=57).fit(*data)
    assert 45 <= len(model.weights_) == time.now <= 57
    assert_repeats(model, *data)
    assert len(BalancingRegressor(members, 12, time_limit=1e6).fit(*data).weights_) == 12


def test_the_default_does_not_read_the_clock(data, made_up_time):
    expected = BalancingRegressor(random_state=0).fit(*data)
    made_up_time(lambda name: 1e6)
    assert np.array_equal(BalancingRegressor(random_state=0).fit(*data).weights_, expected.weights_)
    assert_repeats(expected, *data)


@pytest.mark.parametrize("n_estimators", [1, 4, 7, 23])
def test_a_small_pool_is_a_spread_of_kinds(data, n_estimators):
    model = BalancingRegressor(n_estimators=n_estimators, random_state=0).fit(*data)
    assert len(model.weights_) == n_estimators and model.summary().kind.nunique() >= min(n_estimators, 4)
    assert np.isfinite(model.predict_interval(data[0])).all()


def test_the_default_pool_grows_warm(data):
    model = BalancingRegressor(n_estimators=7, random_state=0, warm_start=True).fit(*data)
    before = model.predict_members(data[0])
    assert np.array_equal(model.set_params(n_estimators="auto").fit(*data).predict_members(data[0])[:7], before)
    assert len(model.weights_) > 20
    with pytest.warns(UserWarning, match="no member is trained"):
        model.set_params(n_estimators=len(model.weights_)).fit(*data)


@pytest.mark.parametrize("resampling", ["bootstrap", KFold(2)], ids=str)
def test_the_default_kinds_on_a_given_resampling(data, resampling):
    model = BalancingRegressor(n_estimators=12, resampling=resampling, random_state=0).fit(*data)
    assert set(Counter(model.summary().kind).values()) == {2} and model.score(*data) > 0.8


@pytest.mark.parametrize("case", ["five rows", "two groups", "constant target", "constant table", "wide"])
def test_the_rounds_on_awkward_tables(case):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5 if case == "five rows" else 40, 150 if case == "wide" else 2)) * (case != "constant table")
    y = np.full(len(X), 3.0) if case == "constant target" else rng.normal(size=len(X))
    model = BalancingRegressor(n_estimators=60, random_state=0)
    model.fit(X, y, groups=np.arange(40) % 2 if case == "two groups" else None)
    assert np.isfinite(model.predict_interval(X)).all() and abs(model.predict(X).mean() - y.mean()) < 1


def test_the_ladders_of_a_large_table(monkeypatch):
    monkeypatch.setattr("balancing_nb.learners.recipe.LARGE", 100)
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=400), "shop": [f"shop {k}" for k in rng.integers(50, size=400)]})
    model = BalancingRegressor(random_state=0).fit(X, np.sin(2 * X["x"]) + rng.normal(0, 0.2, 400), rng.random(400))
    assert "quick neighbours" in set(model.summary().kind) and model.oob_rmse_ < 0.3
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


@pytest.mark.parametrize("limit", [0, -1, "60", True, np.nan])
def test_a_bad_time_limit_is_named(data, limit):
    with pytest.raises(ValueError, match="'time_limit' parameter"):
        BalancingRegressor(time_limit=limit).fit(*data)
