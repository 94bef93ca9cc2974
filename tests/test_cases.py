"""Awkward tables and requests, through the estimator."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, ShuffleSplit
from sklearn.tree import ExtraTreeRegressor

from balancing_nb import BalancingRegressor, Network
from balancing_nb.estimator import COMBINERS

pytestmark = pytest.mark.filterwarnings("error")


def small(n_estimators=6, **settings):
    return BalancingRegressor([Network(), Ridge()], n_estimators, random_state=0, **settings)


def assert_sound(model, X):
    assert model.weights_.min() >= 0 and np.isclose(model.weights_.sum(), 1) and np.isfinite(model.oob_rmse_)
    (lower, upper), (mean, std) = model.predict_interval(X), model.predict(X, return_std=True)
    assert np.isfinite([lower, upper, std]).all() and (lower <= mean).all() and (mean <= upper).all()


@pytest.mark.parametrize(("scale", "shift"), [(1e6, 1e6), (1e-6, 0), (1, 1e9), (1e40, 0), (1e-40, 0)])
def test_units_do_not_matter(data, scale, shift):
    X, y = data
    scaled = X * [1e-6, 1e6, 1, 1e30, 1] + [0, 0, 1e6, 0, 0]
    model, plain = small().fit(scaled, y * scale + shift), small().fit(X, y)
    assert np.isclose(model.oob_rmse_ / scale, plain.oob_rmse_, rtol=0.05)
    widths = [np.ptp(m.predict_interval(table), axis=0).mean() for m, table in [(model, scaled), (plain, X)]]
    assert np.isclose(widths[0] / scale, widths[1], rtol=0.15)


@pytest.mark.parametrize("wild", [1e9, -1e300, np.inf])
def test_one_wild_cell_harms_no_other_row(data, wild):
    X, y = data
    spoilt, plain = X.copy(), small().fit(X, y)
    spoilt[0, 3] = wild
    assert small().fit(spoilt, y).score(X[1:], y[1:]) > plain.score(X[1:], y[1:]) - 0.1
    assert np.allclose(plain.predict(spoilt)[1:], plain.predict(X)[1:])
    assert_sound(plain, spoilt)


def test_every_type_of_column(frame):
    X, y = frame
    number = np.arange(150)
    X = X.assign(
        size=X["size"].astype("Float64").mask(number == 3),
        town=X["town"].astype("category").mask(number == 4),
        flag=pd.array([True, False, None] * 50),
        count=pd.array([1, None, 3, 4, 5] * 30),
        day=pd.date_range("2020-01-01", periods=150, tz="Europe/Amsterdam"),
        wait=pd.to_timedelta(number % 7, "h"),
        empty=None,
        same=1,
        identifier=[f"id-{i:x}z" for i in number],
    )
    model = small().fit(X, y)
    assert model.score(X, y) > 0.9 and model.feature_names_in_.tolist() == X.columns.tolist()
    assert model.relevance(X, y).relevance.nlargest(2).index.tolist() == ["size", "town"]
    assert_sound(model, X.assign(town="unheard of", identifier="new", same=1e9, empty=3.0, flag=None))


@pytest.mark.parametrize("write", [" {:.4f}".format, lambda value: f"{value:.4f}".replace(".", ",")])
def test_numbers_read_as_text(frame, write):
    X, y = frame
    text = X.assign(size=["n/a", *map(write, X["size"][1:])])
    assert small().fit(text, y).score(X[1:], y[1:]) > 0.95


def test_columns_are_matched_by_name(frame):
    X, y = frame
    model = small().fit(X, y)
    assert np.array_equal(model.predict(X.iloc[:, ::-1].assign(extra=1)), model.predict(X))
    with pytest.raises(ValueError, match="town"):
        model.predict(X.drop(columns="town"))
    assert not hasattr(model.fit(X[["size"]].to_numpy(), y), "feature_names_in_")


def test_a_misread_file_is_refused_but_a_constant_table_fits(data):
    X, y = data
    lines = [";".join(f"{value:.3f}" for value in row) for row in X]
    for misread in pd.DataFrame({"a;b": lines}), pd.DataFrame({"a;b": lines, "one": 1}), np.array(lines)[:, None]:
        with pytest.raises(ValueError, match="no usable column.*separator"):
            small().fit(misread, y)
    for constant in np.ones((120, 2)), pd.DataFrame({"a": [np.nan] * 120, "b": "same"}):
        assert np.allclose(small().fit(constant, y).predict(constant), y.mean(), atol=1)


@pytest.mark.parametrize("combiner", COMBINERS)
def test_degenerate_pools_get_valid_weights(data, combiner):
    X, y = data
    identical = BalancingRegressor(Ridge(), 4, combiner, ShuffleSplit(1), random_state=0)
    assert_sound(identical.fit(X, y), X)
    assert_sound(small(30, combiner=combiner).fit(X[:6], y[:6]), X)
    for value in 0, 0.1, -7e9:
        model = small(combiner=combiner).fit(X[:30], np.full(30, value))
        assert_sound(model, X)
        assert np.allclose(model.predict(X), value, atol=1e-9)


def test_a_row_that_no_member_held_out_is_nan(data):
    model = small(2).fit(*data)
    never = ~model.pool_.held_out.any(axis=0)
    assert never.any() and np.array_equal(np.isnan(model.oob_prediction_), never)


@pytest.mark.parametrize("combiner", COMBINERS)
def test_one_member_on_the_smallest_table(data, combiner):
    X, y = data
    model = BalancingRegressor(Network(), 1, combiner, random_state=0).fit(X[:5], y[:5], groups=list("aabbb"))
    assert_sound(model, X)
    assert np.allclose(model.predict(X), model.predict_members(X)[0])
    with pytest.raises(ValueError, match="At least 2 rows must be held out"):
        model.set_params(resampling=ShuffleSplit(1, test_size=1)).fit(X, y)


@pytest.mark.parametrize("n_rows", [1, 2, 4])
def test_too_few_rows(data, n_rows):
    with pytest.raises(ValueError, match="At least 5 rows"):
        small().fit(data[0][:n_rows], data[1][:n_rows])


@pytest.mark.parametrize("resampling", ["bootstrap", KFold(3)])
def test_rows_of_weight_zero_change_nothing(frame, resampling):
    X, y = frame
    junk = pd.concat([X[:30].assign(size=1e4, town="junk"), X]), np.r_[np.full(30, 1e9), y]
    model = small(resampling=resampling).fit(*junk, np.repeat([0, 1], [30, 150]))
    plain = small(resampling=resampling).fit(X, y)
    assert np.array_equal(model.predict_interval(X), plain.predict_interval(X)) and model.oob_rmse_ == plain.oob_rmse_
    assert np.isnan(model.oob_prediction_[:30]).all() and model.relevance(*junk).equals(plain.relevance(X, y))


def test_groups_stay_together(data):
    labels = pd.Series([f"patient {i % 20}" for i in range(120)])
    assert not np.ptp(small().fit(*data, groups=labels).pool_.counts.reshape(6, 6, 20), axis=1).any()
    for groups in ["one"] * 120, labels[1:], labels.mask(labels.index == 0):
        with pytest.raises(ValueError, match="groups"):
            small().fit(*data, groups=groups)


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        ([1, 2, 3, 4, 5, np.nan], "missing"),
        ([1, 2, 3, 4, 5, None], "missing"),
        (pd.Series([1, 2, 3, 4, 5, pd.NA]), "missing"),
        (np.ma.masked_equal(range(6), 5), "missing"),
        ([1, 2, 3, 4, 5, np.inf], "infinite"),
        (list("abcdef"), "must hold a number"),
        (pd.date_range("2020", periods=6), "dates"),
        ([1, 2, 3], "6 rows, but y has 3"),
        (np.arange(6) * 1e200, "Rescale"),
        (np.arange(6) * 1e-200, "Rescale"),
        (None, "y is None"),
        (3.0, "shape"),
    ],
)
def test_a_bad_target_is_named(y, cause):
    with pytest.raises(ValueError, match=cause):
        small().fit(np.eye(6), y)


@pytest.mark.parametrize("weights", [[1] * 5, [-1] + [1] * 5, [0] * 6, [np.nan] * 6])
def test_bad_weights_are_named(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        small().fit(np.eye(6), range(6), weights)


def test_an_empty_table():
    with pytest.raises(ValueError, match="empty"):
        small().fit(pd.DataFrame({"a": []}), [])


def test_a_row_does_not_depend_on_the_others(frame):
    X, y = frame
    model = small().fit(X, y)
    for predict in model.predict, model.predict_members, model.predict_interval:
        whole = np.array(predict(X))
        assert np.allclose(predict(X[::-1]), whole[..., ::-1], rtol=1e-10)
        assert np.allclose(predict(X[7:8]), whole[..., 7:8], rtol=1e-10)


@pytest.mark.parametrize("resampling", ["bootstrap", KFold(3, shuffle=True)])
def test_a_seed_fixes_the_model_and_spares_the_global_generator(data, resampling):
    def fit(seed):
        model = BalancingRegressor([Network(), ExtraTreeRegressor()], 4, resampling=resampling, random_state=seed)
        return model.fit(*data).predict(data[0])

    before = repr(np.random.get_state())  # noqa: NPY002
    for seed in int, np.random.default_rng, np.random.RandomState:
        assert np.array_equal(fit(seed(1)), fit(seed(1)))
    assert not np.array_equal(fit(None), fit(None))
    assert repr(np.random.get_state()) == before  # noqa: NPY002


@pytest.mark.parametrize("writeable", [True, False])
def test_the_callers_arrays_are_neither_changed_nor_kept(data, writeable):
    arrays = *data, np.arange(120) % 3 + 1.0, np.arange(120) // 4
    copies = [array.copy() for array in arrays]
    for array in arrays:
        array.flags.writeable = writeable
    model = small().fit(*arrays)
    model.rebalance(arrays[0]).relevance(*arrays[:2])
    assert all(map(np.array_equal, arrays, copies, strict=True))
    assert not any(np.shares_memory(kept, array) for kept in vars(model.pool_).values() for array in arrays)


@pytest.mark.parametrize("fault", [KeyboardInterrupt, RuntimeError])
def test_a_broken_fit_leaves_the_model_as_it_was(data, frame, fault):
    def broken(pool, outputs):
        raise fault

    fresh, model = small(combiner=broken), small().fit(*data)
    before = model.predict_interval(data[0])
    for each in fresh, model.set_params(combiner=broken):
        with pytest.raises(fault):
            each.fit(*frame)
    assert np.array_equal(model.predict_interval(data[0]), before) and model.n_features_in_ == 5
    with pytest.raises(NotFittedError):
        fresh.predict(frame[0])


def test_many_rows_need_no_square_array():
    X = np.random.default_rng(0).normal(size=(50_000, 3))
    tracemalloc.start()
    try:
        model = BalancingRegressor([Network(max_epochs=2), Ridge()], 4).fit(X, X.sum(axis=1))
        model.rebalance(X).predict_interval(X)
        model.relevance(X, X.sum(axis=1))
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_the_summary_explains_zero_weights(data):
    summary = small(30, combiner="balancing").fit(*data).summary()
    cost, kept = summary.estimated_error - summary.ambiguity, summary.weight > 0
    assert np.ptp(cost[kept]) < 1e-3 and cost[~kept].min() > cost[kept].max() - 1e-3


def test_names_stay_text_in_html(frame):
    X, y = frame[0].rename(columns={"size": "<b>x</b>"}), frame[1]
    model = small().fit(X, y)
    assert "&lt;b&gt;x&lt;/b&gt;" in model.relevance(X, y)._repr_html_() and "<b>x" not in model._repr_html_()
    assert "<td>Ridge</td>" in model.summary()._repr_html_()


@pytest.mark.parametrize(
    "settings",
    [
        {"n_estimators": 10**9},
        {"n_estimators": np.int32(10**5)},
        {"n_estimators": 10**9, "resampling": KFold(3)},
        {"members": Network(10**9)},
        {"members": [Ridge(), Network((10**5, 10**5))]},
        {"members": Network(np.int32(10**9))},
    ],
)
def test_a_huge_request_is_refused_with_its_size(data, settings):
    with pytest.raises(ValueError, match=r"would need about [\d,]+ GB"):
        BalancingRegressor(**settings).fit(*data)
