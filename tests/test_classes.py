"""The paper's arithmetic with a last axis for classes, and with rows that neither train nor validate."""

import pickle

import numpy as np
import pytest
from scipy.special import log_softmax, softmax
from sklearn.model_selection import GroupKFold, TimeSeriesSplit

from balancing_nb import Network, Pool, ambiguity, bagging, balancing, bootstrap_counts, bumping, smoothed
from balancing_nb.bootstrap import splitter_counts, splitter_samples
from balancing_nb.combiners.rivals import greedy, stacking
from balancing_nb.decomposition import ambiguities, squared_errors
from balancing_nb.network import backward, forward, initial_layers, softmax_loss, tanh, with_ones
from balancing_nb.out_of_bag import out_of_bag_prediction, out_of_bag_rmse, row_weights
from balancing_nb.training import train_networks
from balancing_nb.trials import Trial, decrease

COMBINERS = [bagging, bumping, ambiguity, balancing, smoothed]


def yes_or_no_pool():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=60)
    outputs = (y + rng.normal(size=(12, 60)) * rng.uniform(0.2, 0.5, size=(12, 1))).clip(0, 1)
    counts = bootstrap_counts(12, 60, random_state=0)
    return Pool(outputs, y, counts, rng.uniform(1, 2, 60), np.arange(60) // 2, np.arange(12) % 2)


def as_two_classes(values):
    return np.stack([1 - values, values], axis=-1)


@pytest.mark.parametrize("combiner", COMBINERS)
def test_two_classes_are_one_number_with_twice_the_error(combiner):
    one = yes_or_no_pool()
    two = Pool(as_two_classes(one.outputs), as_two_classes(one.y), one.counts, one.sample_weight, one.groups, one.kinds)
    assert np.allclose(two.errors, 2 * one.errors)
    assert np.allclose(combiner(two, two.outputs), combiner(one, one.outputs), atol=1e-6)
    for_one, for_two = out_of_bag_prediction(one, combiner), out_of_bag_prediction(two, combiner)
    assert np.allclose(for_two, as_two_classes(for_one), atol=1e-6, equal_nan=True)
    assert out_of_bag_rmse(two, for_two) == pytest.approx(2**0.5 * out_of_bag_rmse(one, for_one))


def test_the_decomposition_is_exact_for_the_brier_score():
    rng = np.random.default_rng(0)
    outputs, y = rng.dirichlet(np.ones(5), size=(5, 5)), np.eye(5)  # equal lengths, so that no mixed-up axis can fail
    weights = rng.dirichlet(np.ones(5))
    brier = np.mean(np.sum((np.tensordot(weights, outputs, 1) - y) ** 2, axis=1))
    assert weights @ (squared_errors(outputs, y) - ambiguities(weights, outputs)) == pytest.approx(brier)


def test_outputs_and_targets_must_agree_on_the_classes():
    one = yes_or_no_pool()
    with pytest.raises(ValueError, match="^y must have shape .60 rows, 2 classes"):
        Pool(as_two_classes(one.outputs), one.y, one.counts)
    with pytest.raises(ValueError, match="^outputs must have shape"):
        balancing(one, as_two_classes(one.outputs))


def test_the_softmax_gradient_agrees_with_finite_differences():
    rng = np.random.default_rng(0)
    layers = [layer.astype(float) for layer in initial_layers(2, [2, 4, 3], rng)]
    inputs, targets = with_ones(rng.normal(size=(7, 2))), np.eye(3)[rng.integers(3, size=7)].T
    outputs, trace = forward(layers, inputs, tanh)
    expected = -np.sum(targets * log_softmax(outputs, axis=1), axis=1)
    losses, delta = softmax_loss(outputs, targets)
    assert np.allclose(losses, expected)
    gradients = [np.empty_like(layer) for layer in layers]
    backward(layers, inputs, trace, delta, gradients)
    for layer, gradient in zip(layers, gradients, strict=True):
        for index in np.ndindex(layer.shape):
            layer[index] += 1e-7
            nudged = softmax_loss(forward(layers, inputs, tanh)[0], targets)[0].sum()
            layer[index] -= 1e-7
            assert (nudged - losses.sum()) / 1e-7 == pytest.approx(gradient[index], abs=1e-4)


@pytest.mark.parametrize("n_rows", [300, 2000])
@pytest.mark.parametrize("network", [Network(), Network((8, 8), "relu", bins=4)])
def test_networks_learn_classes(network, n_rows):
    X = np.random.default_rng(0).normal(size=(n_rows, 3))
    y, counts = np.eye(3)[X.argmax(axis=1)], bootstrap_counts(3, n_rows, random_state=0)
    networks = train_networks(network, X, y, counts, random_state=0, loss=softmax_loss)
    outputs = networks.predict(X)
    assert outputs.shape == (3, n_rows, 3) and np.mean(outputs.argmax(axis=2) == X.argmax(axis=1)) > 0.9
    losses = -np.log(np.sum(softmax(outputs, axis=2) * y, axis=2))
    assert np.allclose(losses.mean(axis=1, where=counts == 0), np.nanmin(networks.curves, axis=1), rtol=1e-3)


def test_the_loss_must_suit_the_targets():
    X, counts = np.eye(4), bootstrap_counts(2, 4, random_state=0)
    with pytest.raises(ValueError, match="^y must have shape"):
        train_networks(Network(), X, np.eye(4), counts)
    with pytest.raises(ValueError, match="^y must have a column for each class"):
        train_networks(Network(), X, np.arange(4), counts, loss=softmax_loss)


def gapped():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 2)), rng.normal(size=100)
    return X, y, splitter_samples(TimeSeriesSplit(3, gap=10), X, y)


def test_a_splitter_holds_out_its_test_rows_only():
    X, y, samples = gapped()
    tests = [test.tolist() for _, test in TimeSeriesSplit(3, gap=10).split(X)]
    assert [np.flatnonzero(mask).tolist() for mask in samples.held_out] == tests
    assert np.array_equal(samples.counts, splitter_counts(TimeSeriesSplit(3, gap=10), X, y))
    folds = splitter_samples(GroupKFold(4), X, y, np.arange(100) // 5)
    assert np.array_equal(folds.held_out, folds.counts == 0)


def test_rows_on_neither_side_judge_nobody():
    X, y, (counts, held_out) = gapped()
    networks = train_networks(Network(), X, y, counts, random_state=0, held_out=held_out)
    outputs = networks.predict(X)
    assert np.allclose(np.mean((outputs - y) ** 2, axis=1, where=held_out), np.nanmin(networks.curves, 1), rtol=1e-3)
    pool, spoiled = (Pool(o, y, counts, held_out=held_out) for o in (outputs, np.where(held_out, outputs, 1e6)))
    assert np.array_equal(pool.errors, spoiled.errors)
    assert np.array_equal(pool[1:].reweighted(np.ones(100)).held_out, held_out[1:])
    assert np.array_equal(row_weights(pool, bagging(pool, outputs)) > 0, held_out)


def test_a_row_cannot_both_train_and_validate():
    X, y, (counts, held_out) = gapped()
    with pytest.raises(ValueError, match="^held_out marks a row"):
        Pool(np.zeros((3, 100)), y, counts, held_out=~held_out)
    with pytest.raises(ValueError, match="^held_out must be booleans"):
        train_networks(Network(), X, y, counts, held_out=held_out[:2])


@pytest.mark.parametrize("largest", [1, 300, 70_000])
def test_a_pickled_pool_is_small_and_comes_back_as_it_was(largest):
    _, y, (counts, held_out) = gapped()
    pool = Pool(np.zeros((3, 100)), y, counts * largest, held_out=held_out)
    saved = pickle.dumps(pool)
    back = pickle.loads(saved)
    assert y.tobytes() in saved and pool.counts.astype(np.min_scalar_type(largest)).tobytes() in saved
    assert back.counts.dtype == pool.counts.dtype and np.array_equal(back.counts, pool.counts)
    assert np.array_equal(back.held_out, held_out)


@pytest.mark.parametrize("rival", [greedy, stacking])
def test_the_rivals_find_the_mix_that_made_the_targets(rival):
    outputs = np.random.default_rng(0).dirichlet(np.ones(3), size=(3, 40))
    y, nothing_drawn = np.tensordot([0.7, 0.3, 0], outputs, 1), np.zeros((3, 40))
    y[:5], sample_weight = outputs[2, :5], np.arange(40) >= 5
    for pool in (
        Pool(outputs, y, nothing_drawn, sample_weight),
        Pool(outputs[..., 0], y[:, 0], nothing_drawn, sample_weight),
    ):
        assert np.allclose(rival(pool, pool.outputs), [0.7, 0.3, 0], atol=0.021)


@pytest.mark.parametrize("rival", [greedy, stacking])
def test_the_rivals_share_a_kinds_weight_equally(rival):
    pool = yes_or_no_pool()
    weights = rival(pool, pool.outputs)
    assert weights.sum() == pytest.approx(1) and all(np.ptp(weights[kind]) == 0 for kind in pool.by_kind())


def test_a_trial_scores_probabilities_as_it_scores_numbers():
    one = yes_or_no_pool()
    two = Trial(one, as_two_classes(one.outputs), as_two_classes(one.y))
    weights = bagging(one, one.outputs)
    assert decrease(weights, two) == pytest.approx(decrease(weights, Trial(one, one.outputs, one.y)))
