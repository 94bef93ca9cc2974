"""The estimators among scikit-learn's tools."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.inspection import partial_dependence
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from balancing_nb import BalancingClassifier, BalancingRegressor, Network

EXCUSED = {"check_sample_weight_equivalence_on_dense_data": "A repeated row can be held out while its copy is not."}


MODELS = [BalancingRegressor(Network(max_epochs=30), 5), BalancingClassifier(Network(max_epochs=30), 5)]


@parametrize_with_checks(MODELS, expected_failed_checks=lambda _: EXCUSED)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_pipeline_and_grid_search(data):
    pipeline = make_pipeline(StandardScaler(), BalancingRegressor(Network(), 5, random_state=0))
    grid = {"balancingregressor__members__hidden": [1, (6, 3)]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(*data)
    assert len(set(search.cv_results_["mean_test_score"])) == 2 and search.best_score_ > 0.5


def test_routed_groups_and_weights_reach_fit(data):
    groups, weights = np.arange(120) // 6, np.arange(120) % 3 + 1.0
    with config_context(enable_metadata_routing=True):
        model = BalancingRegressor(make_pipeline(StandardScaler(), Ridge()), 4)
        model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        params = {"groups": groups, "sample_weight": weights}
        result = cross_validate(model, *data, cv=GroupKFold(2), params=params, return_estimator=True)
    for fitted in result["estimator"]:
        assert not np.ptp(fitted.pool_.counts.reshape(4, 10, 6), axis=2).any()
        assert set(fitted.pool_.sample_weight.round(6)) == {0.5, 1, 1.5}


def test_several_targets(frame):
    X, y = frame
    targets = np.column_stack([y, -y])
    assert MultiOutputRegressor(BalancingRegressor(Ridge(), 4)).fit(X, targets).score(X, targets) > 0.95
    with pytest.raises(ValueError, match="MultiOutputRegressor"):
        BalancingRegressor().fit(X, targets)


def test_partial_dependence(frame):
    X, y = frame
    model = BalancingRegressor(Ridge(), 4, random_state=0).fit(X, y)
    by_size = partial_dependence(model, X, ["size"], grid_resolution=3)
    assert np.allclose(np.diff(by_size["average"][0]) / np.diff(by_size["grid_values"][0]), 2, atol=0.1)
    assert partial_dependence(model, X, ["town"], categorical_features=["town"])["average"].argmax() == 1


@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_global_output_setting_changes_nothing(frame, output):
    model = BalancingRegressor([Network(), Ridge()], 4, random_state=0)
    expected = model.fit(*frame).predict(frame[0])
    with config_context(transform_output=output):
        assert np.array_equal(model.fit(*frame).predict(frame[0]), expected)
