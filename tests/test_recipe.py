"""The kernel member, and the sizes of the default pool."""

import numpy as np
import pytest

from balancing_nb import BalancingRegressor
from balancing_nb.learners.kernel import KernelRegressor
from balancing_nb.learners.recipe import boosted_trees, extra_trees, ramp_network
from balancing_nb.training import check_network


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (2, 1), (4, 3), (12, 600)])
def test_kernel_on_tiny_and_wide_tables(shape):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=shape), rng.normal(size=shape[0])
    model = KernelRegressor(random_state=0).fit(X, y)
    assert np.mean((model.predict(X) - y) ** 2) <= y.var() + 1e-12
    assert np.abs(model.predict(rng.normal(size=(20, shape[1])))).max() < 10


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_distinct", [1, 4])
def test_kernel_on_duplicated_rows(n_distinct):
    X = np.arange(n_distinct, dtype=float).repeat(25)[:, None]
    np.testing.assert_allclose(KernelRegressor(random_state=0).fit(X, X[:, 0] ** 2).predict(X), X[:, 0] ** 2, atol=0.01)


def test_kernel_ignores_rows_of_weight_zero(data):
    (X, y), used = data, np.arange(120) < 100
    padded = KernelRegressor(random_state=0).fit(X, np.where(used, y, 1e6), 1.0 * used)
    without = KernelRegressor(random_state=0).fit(X[used], y[used])
    np.testing.assert_allclose(padded.predict(X), without.predict(X), atol=1e-3)


@pytest.mark.parametrize("n_columns", [1, 20, 2000])
@pytest.mark.parametrize("n_rows", [5, 6, 129, 5000, 5001, 100_000, 100_001, 10_000_000])
def test_recipe_is_valid_at_any_size(n_rows, n_columns):
    network, boosting, forest = ramp_network(n_rows, 1000), boosted_trees(n_rows), extra_trees(n_rows, n_columns)
    check_network(network, 5, n_columns)
    assert network.batch_size < n_rows
    assert forest.max_features <= n_columns
    for model in (boosting, forest):
        model._validate_params()


def test_the_default_pool_is_the_same_on_two_threads():
    X = np.random.default_rng(0).normal(size=(500, 2))
    y = X[:, 0] + np.random.default_rng(1).normal(size=500)
    alone, shared = (BalancingRegressor(n_jobs=n_jobs, random_state=0).fit(X, y) for n_jobs in (1, 2))
    assert np.array_equal(alone.predict_members(X), shared.predict_members(X))
