"""The members with a learned distance, and the search: leaks, copies, weights, odd shapes and saving."""

import pickle
from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from balancing_nb.bootstrap import bootstrap_counts, fold_counts
from balancing_nb.learners.neighbours import Neighbours
from balancing_nb.learners.process import GaussianProcess
from balancing_nb.learners.protocol import Lesson
from balancing_nb.learners.search import Cells, nearest

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=[Neighbours(n_steps=24), GaussianProcess(n_steps=16)], ids=["neighbours", "process"])
def train(request):
    return partial(train_with, request.param)


def waves(n_rows, n_columns=3, seed=0):
    X = np.random.default_rng(seed).normal(size=(n_rows, n_columns)).astype(np.float32)
    return X, np.sin(3 * X[:, 0]).astype(float)


def train_with(learner, X, y, counts=None, weights=None):
    counts = fold_counts(2, len(y), 5, random_state=0) if counts is None else counts
    weights = np.ones(len(y)) if weights is None else weights
    lesson = Lesson(X=X, y=y, counts=counts, held_out=counts == 0, sample_weight=weights)
    return learner.train(lesson, np.random.default_rng(0))


def rmse(outputs, y):
    return np.sqrt(np.mean((outputs - y) ** 2))


@pytest.mark.parametrize("n_points", [1, 2, 64, 65, 129, 500])
def test_search_is_exact_when_it_probes_every_cell(n_points):
    points, queries = waves(n_points)[0], waves(20, seed=1)[0]
    expected = cdist(queries, points).argsort(axis=1)[:, :24]
    assert np.array_equal(np.sort(nearest(Cells.of(points), queries, 24)), np.sort(expected))


@pytest.mark.parametrize("count", [1, 24, 300])
@pytest.mark.parametrize("spread", [0, 1])
def test_search_never_returns_a_point_twice(count, spread):
    points = spread * waves(4097)[0]
    found = nearest(Cells.of(points), points[:200], count)
    assert found.shape == (200, count) and (np.diff(np.sort(found)) > 0).all()


def test_search_breaks_ties_the_same_way_in_any_company():
    points = np.indices((12, 12, 12)).reshape(3, -1).T * 0.1
    cells = Cells.of(points)
    assert np.array_equal(nearest(cells, points, 10)[::9], [nearest(cells, p[None], 10)[0] for p in points[::9]])


def test_comparisons_for_a_query_grow_far_slower_than_the_points():
    small, large = (Cells.of(waves(n)[0]).rows for n in (10_000, 160_000))
    assert sum(large.shape) < 12 * sum(small.shape) and large.shape[1] <= 4 * small.shape[1]


def test_finds_the_column_that_matters(train):
    (X, y), (X_new, y_new) = waves(600, 8), waves(200, 8, seed=1)
    assert rmse(train(X, y).predict(X_new), y_new) < 0.15


def test_a_member_never_sees_a_target_that_it_held_out(train):
    X, y = waves(300)
    counts = fold_counts(2, 300, 5, random_state=0)
    changed = np.where(counts[0] == 0, 50, y)
    assert np.array_equal(train(X, y, counts).predict(X, [0]), train(X, changed, counts).predict(X, [0]))


@pytest.mark.parametrize("learner", [Neighbours(24, 12, 0), Neighbours(24, 12, 32), GaussianProcess(4)])
def test_a_prediction_does_not_depend_on_the_other_rows(learner):
    X = np.indices((11, 11, 11), dtype=np.float32).reshape(3, -1).T  # full of ties
    trained = train_with(learner, X, np.sin(X[:, 0]))
    alone = np.hstack([trained.predict(row[None]) for row in X[::13]])
    np.testing.assert_allclose(alone, trained.predict(X)[:, ::13], atol=1e-9)


def test_members_can_be_chosen_in_any_way(train):
    X, y = waves(100)
    trained = train(X, y)
    everyone = trained.predict(X)
    for members in ([1], np.array([1, 0]), np.array([False, True]), slice(1), np.array([], dtype=int)):
        assert np.array_equal(trained.predict(X, members), everyone[members])


def test_counts_and_weights_are_interchangeable(train):
    X, y = waves(200)
    counts = bootstrap_counts(1, 200, random_state=0)
    as_weights = train(X, y, counts.clip(max=1), 1e-30 * counts[0].clip(1))
    np.testing.assert_allclose(as_weights.predict(X), train(X, y, counts).predict(X), atol=1e-4)


def test_copies_merge_into_their_weighted_mean(train):
    X = np.repeat(np.arange(3, dtype=np.float32), 400)[:, None]
    y, weights = X[:, 0] + np.tile([0.0, 1.0], 600), np.tile([3.0, 1.0], 600)
    trained = train(X, y, np.ones((1, 1200), dtype=int), weights)
    assert len(trained.store.X) == 3
    np.testing.assert_allclose(trained.predict(X[::400])[0], [0.25, 1.25, 2.25], atol=0.1)


def test_copies_do_not_hide_the_column_that_matters(train):
    (X, y), (X_new, y_new) = waves(400, 8), waves(200, 8, seed=1)
    assert rmse(train(np.repeat(X, 30, axis=0), np.repeat(y, 30)).predict(X_new), y_new) < 0.15


def test_rows_of_negligible_weight_have_no_say(train):
    X, y = waves(600)
    spoiled = np.arange(600) % 4 == 0
    trained = train(X, np.where(spoiled, 3, y), weights=np.where(spoiled, 1e-40, 1))
    assert rmse(trained.predict(X[spoiled]), y[spoiled]) < 0.15


@pytest.mark.parametrize("shape", [(5, 1), (5, 40), (60, 600)])
def test_tiny_and_wide_tables_and_far_rows_give_sane_outputs(train, shape):
    X, y = waves(*shape)
    assert np.abs(train(X, y).predict(np.vstack([X, 1e6 * X]))).max() < 3


def test_hundreds_of_one_hot_columns():
    X, y = waves(1500, 1)
    X = np.hstack([X, *np.eye(30, dtype=np.float32)[np.random.default_rng(1).integers(30, size=(10, 1500))]])
    assert rmse(train_with(Neighbours(), X[:1000], y[:1000]).predict(X[1000:]), y[1000:]) < 0.25


def test_constant_inputs_give_the_mean_and_a_constant_target_itself(train):
    X, y = waves(50)
    counts = np.ones((1, 50), dtype=int)
    np.testing.assert_allclose(train(0 * X, y, counts).predict(X), y.mean(), atol=1e-6)
    np.testing.assert_allclose(train(X, np.full(50, 2.0), counts).predict(X), 2)


def test_classes_get_probabilities_even_if_one_was_never_seen(train):
    X = waves(900)[0]
    labels = X.argmax(axis=1)
    probabilities = train(X[:600], np.eye(4)[labels[:600]]).predict(X[600:])
    assert probabilities.shape == (2, 300, 4) and probabilities.min() >= 0 and not probabilities[..., 3].any()
    np.testing.assert_allclose(probabilities.sum(axis=2), 1)
    assert np.mean(probabilities.argmax(axis=2) == labels[600:]) > 0.9


def test_a_saved_batch_holds_the_rows_once_and_predicts_the_same():
    X, y = waves(3000, 20)
    trained = train_with(Neighbours(n_steps=2), X, y, fold_counts(5, 3000, 5, random_state=0))
    outputs, saved = trained.predict(X[:50]), pickle.dumps(trained)
    assert len(saved) < 1.7 * X.nbytes
    assert np.array_equal(pickle.loads(saved).predict(X[:50]), outputs)


@pytest.mark.parametrize("setting", [{"n_neighbours": 0}, {"n_steps": 1.5}, {"n_hidden": -1}])
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        Neighbours(**setting)


def test_a_process_takes_a_sample_of_many_rows():
    (X, y), (X_new, y_new) = waves(2000), waves(200, seed=1)
    trained = train_with(GaussianProcess(max_rows=200), X, y)
    assert [len(member.rows) for member in trained.members] == [200, 200]
    assert rmse(trained.predict(X_new), y_new) < 0.15
