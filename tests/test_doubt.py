"""Intervals and error estimates on rows, tables and targets that are not ordinary."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import ExtraTreeRegressor

from balancing_nb import BalancingRegressor, Network

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def quick(**settings):
    members = [Network(8), Ridge(), ExtraTreeRegressor(min_samples_split=4)]
    return BalancingRegressor(members, 18, random_state=0, **settings)


def misses(model, X, y, level=0.9):
    lower, upper = model.predict_interval(X, level)
    return np.mean(y < lower), np.mean(y > upper)


def coverage(model, X, y):
    return 1 - sum(misses(model, X, y))


def width(model, X, level=0.9):
    return np.ptp(model.predict_interval(X, level), axis=0)


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


@pytest.fixture(scope="module")
def linear():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1500, 3)), columns=["strong", "weak", "idle"]).assign(twin=lambda X: X["strong"])
    y = 3 * X["strong"] + X["weak"] + rng.normal(0, 0.5, 1500)
    return BalancingRegressor(random_state=0).fit(X[:500], y[:500]), X[500:], y[500:]


@pytest.mark.parametrize("columns", [["weak"], ["strong"], ["strong", "twin"], ["strong", "twin", "weak", "idle"]])
def test_a_gap_widens_by_what_its_column_is_worth(linear, columns):
    model, X, y = linear
    assert 0.83 < coverage(model, X.assign(**dict.fromkeys(columns, np.nan)), y) < 0.96


@pytest.mark.parametrize("value", [np.nan, 30, -1e4])
def test_a_column_that_does_not_matter_changes_nothing(linear, value):
    model, X, y = linear
    assert width(model, X.assign(idle=value)).mean() < 1.15 * width(model, X).mean()
    assert coverage(model, X.assign(idle=value), y) > 0.83


def test_the_width_grows_with_the_distance_outside_the_range(linear):
    far = pd.DataFrame({"strong": 0, "weak": [0, 5, 20, 100, 1e4], "idle": 0, "twin": 0})
    assert (np.diff(width(linear[0], far)) > 0).all() and coverage(linear[0], far, far["weak"]) == 1


@pytest.mark.parametrize("share", [0.003, 0.3])
def test_gaps_in_training_are_counted_once(rng, share):
    X = rng.normal(size=(1700, 2))
    y, gappy = 3 * X[:, 0] + X[:, 1] + rng.normal(0, 0.5, 1700), X.copy()
    gappy[: int(share * 700), 0] = gappy[700:, 0] = np.nan
    assert 0.82 < coverage(quick().fit(gappy[:700], y[:700]), gappy[700:], y[700:]) < 0.96


@pytest.mark.parametrize("n_shops", [25, 80])
@pytest.mark.parametrize("name", ["shop {}".format, "{:04}".format, "{}B".format, int])
def test_a_shop_never_seen(rng, n_shops, name):
    shop = rng.integers(4 * n_shops, size=3200)
    X, y = pd.DataFrame({"shop": list(map(name, shop))}), rng.normal(0, 3, 999)[shop] + rng.normal(0, 0.5, 3200)
    known = shop % 4 == 0
    model = quick().fit(X[known], y[known])
    assert 0.75 < coverage(model, X[~known], y[~known]) < 0.99


def test_a_new_value_of_a_real_quantity_is_not_doubted(rng):
    dose = rng.choice([0, 10, 20, 30, 40, 50], 600)
    model = BalancingRegressor(Ridge(), random_state=0).fit(dose[:, None], dose + rng.normal(size=600))
    assert width(model, [[25]]) < 1.2 * width(model, [[20]])


@pytest.mark.parametrize("identifier", [None, "number", "text"])
@pytest.mark.parametrize("resampling", ["auto", KFold(4, shuffle=True)], ids=["bootstrap", "splitter"])
def test_copies_are_held_out_together(rng, identifier, resampling):
    X, twice = pd.DataFrame(rng.normal(size=(1200, 3))), np.tile(np.arange(200), 2)
    y = X[0] + X[1] + rng.normal(size=1200)
    train, new = X.iloc[twice].reset_index(drop=True), X[200:]
    if identifier:
        label = {"number": int, "text": "row-{}".format}[identifier]
        train, new = train.assign(id=list(map(label, range(400)))), new.assign(id=label(7))
    model = quick(resampling=resampling).fit(train, y[twice])
    assert not (model.pool_.held_out & np.roll(model.pool_.counts, 200, axis=1).astype(bool)).any()
    assert model.oob_rmse_ > 0.85 * rmse(model, new, y[200:]) and coverage(model, new, y[200:]) > 0.83
    assert rmse(model, train, y[twice]) < 0.05


def test_one_pair_of_copies_is_no_rule(rng):
    X = rng.normal(size=(300, 2))
    y, rows = X[:, 0] + rng.normal(size=300), np.append(np.arange(300), 0)
    model = BalancingRegressor(Ridge(), random_state=0).fit(X[rows], y[rows])
    assert coverage(model, X, X[:, 0] + rng.normal(size=300)) > 0.75


def test_rows_that_are_equal_by_chance_are_not_copies(rng):
    X = rng.integers(3, size=(600, 3))
    for y in rng.poisson(1 + X[:, 0]), rng.random(600) < 0.2 + 0.3 * X[:, 0], X @ [1.0, 3, 9]:
        assert BalancingRegressor(Ridge(), 4).fit(X, y).pool_.groups is None


TARGETS = {
    "counts": lambda x, rng: rng.poisson(np.exp(0.5 + 0.7 * x)),
    "claims": lambda x, rng: (rng.random(len(x)) < 1 / (1 + np.exp(1 - x))) * rng.lognormal(4, 0.7, len(x)),
    "prices": lambda x, rng: rng.lognormal(x / 2, 0.8),
    "shares": lambda x, rng: rng.beta(2 * np.exp(x / 2), 2),
    "flags": lambda x, rng: rng.random(len(x)) < 1 / (1 + np.exp(-4 * x)),
}


@pytest.mark.parametrize("name", TARGETS)
def test_bounded_and_skewed_targets(rng, name):
    X = rng.normal(size=(4000, 2))
    y = TARGETS[name](X[:, 0], rng)
    model, high = quick().fit(X[:1000], y[:1000]), 1 if name in ("shares", "flags") else np.inf
    quantiles = model.predict_quantiles(3 * X[1000:], [1e-6, 0.05, 0.3, 0.5, 0.7, 0.95, 1 - 1e-6])
    assert (np.diff(quantiles, axis=0) >= 0).all() and np.isfinite(quantiles).all()
    for values in quantiles, model.predict(3 * X), model.predict_interval(3 * X, kind="confidence"):
        assert np.min(values) >= 0 and np.max(values) <= high
    below, above = misses(model, X[1000:], y[1000:])
    assert max(below, above) < 0.075 and (name not in ("prices", "shares") or min(below, above) > 0.025)
    on_zero = np.mean(model.predict_quantiles(X[1000:], np.linspace(0.01, 0.99, 50)) == 0)
    assert abs(on_zero - np.mean(y == 0)) < 0.05


def test_all_three_answers_come_from_one_distribution(linear):
    model, X = linear[0], linear[1][:20].assign(weak=[np.nan, 0.0] * 10)
    assert np.allclose(model.predict_interval(X, 0.8), model.predict_quantiles(X, [0.1, 0.9]))
    assert model.predict_quantiles(X, 0.5).shape == (20,)
    mean, std = model.predict(X, return_std=True)
    quantiles = model.predict_quantiles(X, np.linspace(0.0005, 0.9995, 1000))
    assert np.allclose(np.sqrt(np.mean((quantiles - mean) ** 2, axis=0)), std, rtol=0.1)
    with pytest.raises(ValueError, match="quantiles must be"):
        model.predict_quantiles(X, [0.5, 1.0])


def test_tails_widen_as_the_effective_rows_fall(rng):
    X = rng.normal(size=(2000, 2))
    y = X[:, 0] + rng.normal(size=2000)
    uneven = np.where(np.arange(500) < 20, 1e4, 1)
    models = [
        BalancingRegressor(Ridge(), random_state=0).fit(X[:n], y[:n], w)
        for n, w in [(500, None), (20, None), (500, uneven)]
    ]
    many, few, weighted = (width(model, X, 0.9999).mean() for model in models)
    assert many < min(few, weighted) and width(models[1], X, 0.999).mean() > 1.4 * width(models[1], X, 0.95).mean()
    dominated = quick().fit(X[:400], y[:400], np.append(1e6, np.ones(399)))
    assert coverage(dominated, X[400:], y[400:]) > 0.8


@pytest.mark.parametrize("fault", ["typo", "negative", "total"])
def test_an_absurd_target_is_named_and_harms_no_other_row(rng, fault):
    X = rng.uniform(1, 5, (301, 2))
    y = X[:, 0] ** 2 + rng.lognormal(size=301)
    X[300], y[300] = (
        (X[:300].sum(axis=0), y[:300].sum()) if fault == "total" else (X[300], 5e4 * (-1) ** (fault != "typo"))
    )
    with pytest.warns(UserWarning, match="row 300 "):
        model = quick().fit(X, y)
    assert np.array_equal(model.predict_interval(X[:300]), quick().fit(X[:300], y[:300]).predict_interval(X[:300]))


def test_a_heavy_tail_keeps_its_mean(rng):
    for _ in range(10):
        X, y = rng.normal(size=(500, 2)), rng.lognormal(0, 2, 500)
        model = BalancingRegressor(Ridge(), 20, "bagging", random_state=0).fit(X, y)
        assert len(model.pool_.y) == 500 and np.isclose(model.predict(X).mean(), y.mean(), rtol=0.25)


def panel(rng, growth, n_months=96):
    months = pd.date_range("2015", periods=n_months, freq="MS").repeat(len(growth))
    store, step = np.tile(np.arange(len(growth)), n_months), np.arange(n_months).repeat(len(growth))
    level = 100 * (1 + store) * (1 + np.take(growth, store) * step) * (1 + 0.2 * np.cos(step * np.pi / 6))
    return (
        pd.DataFrame({"month": months, "store": store}),
        level * rng.lognormal(0, 0.03, len(step)),
        step < n_months - 18,
    )


@pytest.mark.parametrize("growth", [[0.02], [0.02, -0.005, 0.0, 0.01]], ids=["series", "panel"])
@pytest.mark.parametrize("year", [False, True], ids=["date alone", "with a year column"])
def test_trends_are_carried_on(rng, growth, year):
    X, y, past = panel(rng, growth)
    X = X.assign(year=X["month"].dt.year) if year else X
    model = BalancingRegressor(random_state=0).fit(X[past], y[past])
    last_year = np.resize(y[past][-12 * len(growth) :], (~past).sum())
    assert rmse(model, X[~past], y[~past]) < 0.7 * np.sqrt(np.mean((last_year - y[~past]) ** 2))
    assert 0.5 < model.forward_rmse_ / rmse(model, X[~past], y[~past]) < 2
    januaries = pd.DataFrame({"month": pd.to_datetime(["2022", "2023", "2030", "2200"]), "store": 0})
    assert (np.diff(width(model, januaries.assign(year=januaries["month"].dt.year))) > 0).all()
    mixed = X.iloc[[-1, 0, -5]].assign(store=[0, 0, 9])
    assert np.allclose(model.predict(mixed), [model.predict(mixed[i : i + 1])[0] for i in range(3)])


def test_forecasts_cover_on_average(rng):
    draws = [panel(rng, [0.02]) for _ in range(8)]
    assert np.mean([coverage(quick().fit(X[past], y[past]), X[~past], y[~past]) for X, y, past in draws]) > 0.8


def test_a_date_that_does_not_matter_is_not_carried_on(rng):
    X = pd.DataFrame({"day": pd.date_range("2020", periods=900), "x": rng.normal(size=900)})
    y = X["x"] + rng.normal(0, 0.5, 900)
    model = quick().fit(X[:600], y[:600])
    drifts = model.ensemble_.future.drifts
    assert np.abs(drifts[:, 0]).max() < 0.05 and not drifts[:, 1:].any()  # the mean residual, and no slope or growth
    assert 0.85 < coverage(model, X[600:], y[600:]) < 0.98
    assert np.isnan(quick().fit(X[["x"]], y).forward_rmse_)


@pytest.mark.parametrize("member", [Ridge(), make_pipeline(Ridge())], ids=["bare", "pipeline"])
def test_a_time_series_split_still_learns_from_the_latest_rows(rng, member):
    X = np.column_stack([np.arange(300) >= 260, rng.normal(size=300)])
    y = 10 * X[:, 0] + X[:, 1] + rng.normal(0, 0.3, 300)
    model = BalancingRegressor(member, resampling=TimeSeriesSplit(), random_state=0, warm_start=True).fit(X, y)
    assert not model.pool_.counts[:, 250:].any() and model.oob_rmse_ > 2 and abs(model.predict([[1, 0]])[0] - 10) < 1
    assert abs(model.set_params(n_estimators=8).fit(X, y).rebalance(X[-50:]).predict([[1, 0]])[0] - 10) < 1


@pytest.mark.parametrize("side", [1, -1])
def test_real_extremes_keep_their_order_and_size(rng, side):
    seats = np.append(rng.integers(1, 51, 197), [600, 750, 900])
    with pytest.warns(UserWarning, match="row 197 "):
        model = quick().fit(side * seats[:, None], 100 * seats + rng.normal(0, 20, 200))
    asked = np.array([10, 28, 60, 200, 600, 900])
    assert np.allclose(model.predict(side * asked[:, None]), 100 * asked, rtol=0.05)


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("dtype", [None, "int64", "Int64", "float32", object])
def test_a_pipeline_does_not_follow_the_extremes_twice(rng, side, dtype):
    def table(seats):
        return side * seats[:, None] if dtype is None else pd.DataFrame({"seats": side * seats}, dtype=dtype)

    seats, asked = np.append(rng.integers(1, 51, 197), [600, 750, 900]), np.array([10, 60, 900])
    model = BalancingRegressor([make_pipeline(Ridge()), Ridge()], 6, "bagging", random_state=0)
    with pytest.warns(UserWarning, match="row 197 "):
        model.fit(table(seats), 100 * seats + rng.normal(0, 20, 200))
    X = table(asked)
    assert np.allclose(model.predict_members(X), 100 * asked, rtol=0.05)
    assert np.array_equal(X, table(asked))


@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_a_pipeline_that_parses_text_does_not_follow_the_extremes_twice(rng, dtype):
    def table(seats):
        return pd.DataFrame({"size": [f"{number} seats" for number in seats]})

    parse = FunctionTransformer(lambda X: X["size"].str.removesuffix(" seats").astype(float).to_frame())
    seats, asked = np.append(rng.integers(1, 51, 197), [600, 750, 900]), np.array([10, 60, 900])
    model = BalancingRegressor([make_pipeline(parse, Ridge()), Ridge()], 6, "bagging", random_state=0)
    with pytest.warns(UserWarning, match="row 197 "):
        model.fit(table(seats), 100 * seats + rng.normal(0, 20, 200))
    assert np.allclose(model.predict_members(table(asked).astype(dtype)), 100 * asked, rtol=0.05)
    assert model.distil(table(seats)).student_.edge_cell is None


def test_a_warm_start_on_copies_needs_the_same_groups(rng):
    X, y = np.tile(rng.normal(size=(60, 2)), (2, 1)), np.tile(rng.normal(size=60), 2)
    model = BalancingRegressor(Ridge(), 5, warm_start=True, random_state=0).fit(X, y)
    assert len(model.set_params(n_estimators=6).fit(X, y).weights_) == 6
    with pytest.raises(ValueError, match="the same X"):
        model.set_params(n_estimators=8).fit(X, y, groups=np.arange(120) % 6)
