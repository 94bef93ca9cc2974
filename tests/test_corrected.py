"""A network corrected by trees, on tables with few pairs to offer."""

import pickle

import numpy as np
import pytest

from balancing_nb.bootstrap import fold_counts
from balancing_nb.learners.corrected import Corrected, draw_pairs
from balancing_nb.learners.networks import NetworkLearner
from balancing_nb.learners.protocol import Lesson
from balancing_nb.learners.recipe import boosted_trees
from balancing_nb.learners.trees import BoostedTrees
from balancing_nb.training import Network

pytestmark = pytest.mark.filterwarnings("error")


def train(X, y):
    counts = fold_counts(1, len(y), 5, random_state=0)
    learner = Corrected(NetworkLearner(Network(max_epochs=5)), BoostedTrees(boosted_trees(len(y))))
    return learner.train(Lesson(X, y, counts, counts == 0, np.ones(len(y))), np.random.default_rng(0))


@pytest.mark.parametrize(("n_columns", "expected"), [(0, 0), (1, 0), (3, 3), (500, 24)])
def test_pairs_are_distinct_and_leave_flags_out(n_columns, expected):
    rng = np.random.default_rng(0)
    X = np.hstack([rng.normal(size=(50, n_columns)), rng.integers(2, size=(50, 4))])
    pairs = draw_pairs(X, 24, rng)
    assert len({frozenset(pair) for pair in zip(pairs.first, pairs.second, strict=True)}) == expected
    assert pairs(X).shape == (50, expected) and (np.maximum(pairs.first, pairs.second) < n_columns).all()


def test_a_step_in_a_difference_is_found_and_survives_saving():
    X = np.random.default_rng(0).normal(size=(1200, 2)).astype(np.float32) @ np.float32([[1, 1], [0.1, -0.1]])
    y = np.sign(X[:, 0] - X[:, 1]).astype(float)
    trained = train(X[:1000], y[:1000])
    outputs = trained.predict(X[1000:])
    assert np.median(np.abs(outputs - y[1000:])) < 0.1
    np.testing.assert_allclose(pickle.loads(pickle.dumps(trained)).predict(X[-1:]), outputs[:, -1:])


def test_five_rows_with_a_constant_target():
    X = np.arange(5, dtype=np.float32)[:, None]
    np.testing.assert_allclose(train(X, np.zeros(5)).predict(X), np.zeros((1, 5)), atol=1e-9)
