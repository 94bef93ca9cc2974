"""Pools to and from tables of out-of-fold predictions."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

from balancing_nb import Pool, bootstrap_counts, smoothed
from balancing_nb.combiners.smoothed import kind_shares
from balancing_nb.simulations import BUILT_IN

rng = np.random.default_rng(0)
y = rng.normal(size=80)
table = pd.DataFrame({name: y + noise * rng.normal(size=80) for name, noise in {"c": 1, "a": 0.5, "b": 0.7}.items()})
labels = rng.choice(["red", "green", "blue"], 80)
one_hot = (labels[:, None] == ["blue", "green", "red"]).astype(float)
chances = {
    name: softmax(skill * one_hot + rng.normal(size=(80, 3)), axis=1) for name, skill in {"b": 1, "a": 2}.items()
}


def weights_of(name, pool):
    return BUILT_IN[name](pool, pool.outputs)


def with_gaps(predictions, name, rows):
    values = np.array(predictions[name])
    values[rows] = np.nan
    return {**predictions, name: values}


@pytest.mark.parametrize(
    "given",
    [table, table.to_dict("list"), pl.DataFrame(table.to_dict("list")), table.convert_dtypes(), table.to_numpy()],
)
def test_amounts_in_any_container(given):
    pool = Pool.from_out_of_fold(given, y)
    assert pool.kinds.tolist() == ([0, 1, 2] if isinstance(given, np.ndarray) else ["c", "a", "b"])
    np.testing.assert_allclose(pool.errors, (table.sub(y, axis=0) ** 2).mean())


@pytest.mark.parametrize("given", [chances, np.array(list(chances.values()))])
@pytest.mark.parametrize(
    "target", [labels, list(labels), labels[:, None], pd.Categorical(labels, ["red", "green", "blue"]), one_hot]
)
def test_classes_in_any_container(given, target):
    brier = [((each - one_hot) ** 2).sum(axis=1).mean() for each in chances.values()]
    np.testing.assert_allclose(Pool.from_out_of_fold(given, target).errors, brier)


def test_columns_that_are_named_by_label_may_come_in_any_order():
    reversed_columns = pd.DataFrame(chances["a"][:, ::-1], columns=["red", "green", "blue"])
    pool = Pool.from_out_of_fold({"a": reversed_columns, "b": chances["b"]}, labels)
    np.testing.assert_array_equal(pool.outputs, [chances["a"], chances["b"]])
    np.testing.assert_array_equal(reversed_columns["red"], chances["a"][:, 2])


def test_bumping_selects_a_model_and_balancing_stacks():
    pool = Pool.from_out_of_fold(table, y)
    assert weights_of("bumping", pool).tolist() == [0, 1, 0]
    sums_to_one = {"type": "eq", "fun": lambda w: w.sum() - 1}
    best = minimize(lambda w: np.mean((table @ w - y) ** 2), [1, 0, 0], bounds=[(0, 1)] * 3, constraints=sums_to_one)
    np.testing.assert_allclose(weights_of("balancing", pool), best.x, atol=2e-3)


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize(("predictions", "target"), [(dict(table), y), (chances, labels)], ids=["amounts", "classes"])
def test_a_row_with_a_gap_counts_for_nothing(name, predictions, target):
    gappy = with_gaps(predictions, "b", slice(30))
    gappy = {model: with_gaps(gappy, model, slice(5))[model] for model in gappy}
    shared = {model: values[30:] for model, values in predictions.items()}
    pools = Pool.from_out_of_fold(gappy, target), Pool.from_out_of_fold(shared, target[30:])
    np.testing.assert_allclose(*(weights_of(name, pool) for pool in pools), atol=1e-6)


@pytest.mark.parametrize("name", BUILT_IN)
def test_one_model_gets_all_the_weight(name):
    assert weights_of(name, Pool.from_out_of_fold(table[["a"]], y)) == pytest.approx([1])


def test_many_gaps_name_the_model():
    with pytest.warns(UserWarning, match="Only 10 of 80 rows.*'b'"):
        Pool.from_out_of_fold(with_gaps(table, "b", slice(70)), y)


def test_weights_and_groups_are_kept():
    weights = np.arange(80.0)
    pool = Pool.from_out_of_fold(table, y, weights, groups=np.arange(80) // 4)
    np.testing.assert_allclose(pool.errors, np.average(table.sub(y, axis=0) ** 2, axis=0, weights=weights))
    assert pool.groups.max() == 19


@pytest.mark.parametrize("target", [y, one_hot], ids=["amounts", "classes"])
def test_a_pool_goes_to_a_table_and_back(target):
    outputs = target + rng.normal(size=(12, *target.shape))
    outputs = outputs if target.ndim == 1 else softmax(outputs, axis=-1)
    pool = Pool(outputs, target, bootstrap_counts(12, 80, random_state=0), kinds=["z", "a"] * 6)
    exported = pool.out_of_fold()
    row = pool.held_out[::2].sum(axis=0).argmax()
    np.testing.assert_allclose(exported["z"].iloc[row], outputs[::2, row][pool.held_out[::2, row]].mean(axis=0))
    assert exported.isna().any(axis=None)
    back = pickle.loads(pickle.dumps(Pool.from_out_of_fold(exported, target)))
    pd.testing.assert_frame_equal(back.out_of_fold(), exported)
    np.testing.assert_allclose(smoothed(back, back.outputs), kind_shares(pool))


@pytest.mark.parametrize(
    ("predictions", "target", "message"),
    [
        (table.to_numpy().T, y, r"must have shape \(rows, models\)"),
        (table["a"], y, r"must have shape \(rows, models\)"),
        (table, y[1:], "every row of y"),
        ({}, y, "one or more models"),
        ({"a": y, "b": y[1:]}, y, "every row of y"),
        (table[["a", "a"]], y, "name each model once"),
        (table.assign(id="x"), y, "predictions of 'id'"),
        (table.assign(a=np.inf), y, "infinite"),
        (table.assign(b=np.nan), y, "Only 0 of 80 rows.*'b'"),
        (table, labels, "a probability for each class"),
        (table, np.full(80, np.nan), "y must be finite"),
        ({"a": 2 * chances["a"]}, labels, "must be probabilities"),
        (chances, labels == "red", "2 different labels, but predictions has 3"),
        (chances, [None, *labels[1:]], "no label for 1 rows"),
    ],
)
def test_bad_predictions(predictions, target, message):
    with pytest.raises(ValueError, match=message):
        Pool.from_out_of_fold(predictions, target)
