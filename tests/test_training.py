import numpy as np
import pytest

from balancing_nb import training
from balancing_nb.bootstrap import bootstrap_counts
from balancing_nb.datasets import make_toy, toy_curve
from balancing_nb.network import ACTIVATIONS, backward, forward, initial_layers, with_ones
from balancing_nb.scaling import MAX_RAMPS, Ramps, Rotation
from balancing_nb.training import EPOCH_ROWS, Adam, Network, Pace, train_networks

GRID = np.linspace(-1, 1, 200)
MODES = pytest.mark.parametrize(
    "settings", [{}, {"batch_size": 32}, {"bins": 4}], ids=["all rows", "mini-batches", "ramps"]
)


def train(X, y, counts=None, sample_weight=None, **settings):
    counts = bootstrap_counts(6, len(y), random_state=0) if counts is None else counts
    return train_networks(Network(**settings), X, y, counts, sample_weight, random_state=0)


def error_against_a_line(networks, X, y):
    """The mean member's distance from the true toy curve, as a share of a fitted line's."""
    line = np.polyval(np.polyfit(X[:, 0], y, 1), GRID)
    return np.mean((networks.predict(GRID[:, None]) - toy_curve(GRID)) ** 2) / np.mean((line - toy_curve(GRID)) ** 2)


def test_the_papers_networks_do_not_stall_on_a_line():
    straight = []
    for seed in range(4):
        X, y = make_toy(random_state=seed)
        curves = train(X, y, bootstrap_counts(25, len(y), random_state=seed)).predict(GRID[:, None])
        bends = curves - np.polynomial.polynomial.polyval(GRID, np.polynomial.polynomial.polyfit(GRID, curves.T, 1))
        straight += list(bends.var(axis=1) < toy_curve(GRID).var() / 10)
    assert np.mean(straight) <= 0.02


def test_a_placed_start_learns_nothing_from_the_rows_that_a_member_held_out():
    X, y = make_toy(random_state=0)
    counts = bootstrap_counts(1, len(y), random_state=0)
    starts = [
        training.placed_layers(4, training.Rows(with_ones(X), targets, counts, counts == 0), np.random.default_rng(0))
        for targets in (y, np.where(counts[0] == 0, 100, y))
    ]
    assert all(map(np.array_equal, *starts, strict=True))


@pytest.mark.parametrize("hidden", [(), (3,), (3, 1), (2, 4, 3)], ids=str)
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_gradients_match_finite_differences(name, hidden):
    rng, activation = np.random.default_rng(0), ACTIVATIONS[name]
    layers = [layer.astype(float) for layer in initial_layers(2, [2, *hidden, 1], rng)]
    inputs, delta = with_ones(rng.normal(size=(7, 2))), rng.normal(size=(2, 7))
    gradients = [np.full_like(layer, np.nan) for layer in layers]
    backward(layers, inputs, forward(layers, inputs, activation)[1], delta, gradients)
    for layer, gradient in zip(layers, gradients, strict=True):
        for index in np.ndindex(layer.shape):
            weight, losses = layer[index], []
            for nudge in (1e-6, -1e-6, 0):
                layer[index] = weight + nudge
                losses.append(np.sum(delta * forward(layers, inputs, activation)[0]))
            assert gradient[index] == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-6)


def test_adam_follows_the_textbook_equations():
    rng, pace = np.random.default_rng(0), Pace(None, 0.1, (0.8, 0.9), 0.01, 5)
    weights, mean, square = rng.normal(size=4), 0, 0
    adam = Adam([weights.copy()], pace, weight_decay=0.5)
    for step, gradient in enumerate(rng.normal(size=(10, 4)), start=1):
        mean, square = 0.8 * mean + 0.2 * gradient, 0.9 * square + 0.1 * gradient**2
        weights = 0.95 * weights - 0.1 * mean / (1 - 0.8**step) / (np.sqrt(square / (1 - 0.9**step)) + 0.01)
        adam.gradients[0][:] = 20 * gradient
        adam.step(n_rows=20)
    np.testing.assert_allclose(adam.layers[0], weights)


@MODES
@pytest.mark.parametrize("weighted", [False, True])
def test_each_member_gets_its_best_weights_back(data, settings, weighted):
    X, y = data
    counts = bootstrap_counts(6, len(y), random_state=0)
    weights = np.linspace(0.1, 3, len(y)) if weighted else np.ones(len(y))
    networks = train(X, y, counts, weights, patience=5, **settings)
    validation = np.average((networks.predict(X) - y) ** 2, weights=(counts == 0) * weights, axis=1)
    np.testing.assert_allclose(validation, np.nanmin(networks.curves, axis=1), rtol=1e-3)
    epochs = np.isfinite(networks.curves).sum(axis=1)
    assert len(set(epochs)) > 1 and (np.nanargmin(networks.curves, axis=1) < epochs - 1).any()


@MODES
def test_held_out_targets_do_not_steer_the_steps(data, settings):
    X, y = data
    counts = bootstrap_counts(1, len(y), random_state=0)

    def outputs_seen(targets):
        seen = []

        def loss(outputs, targets):  # a loss of our own also keeps the target unscaled
            seen.append(outputs.ravel().copy())
            return training.squared_loss(outputs, targets)

        train_networks(Network(max_epochs=10, patience=10, **settings), X, targets, counts, random_state=0, loss=loss)
        return np.concatenate(seen)

    np.testing.assert_array_equal(outputs_seen(y), outputs_seen(np.where(counts[0] == 0, -y, y)))
    assert not np.allclose(outputs_seen(y), outputs_seen(np.where(counts[0] == 1, -y, y)))


@pytest.mark.parametrize(("heavy", "mean"), [(1, 0.5), (3, 0.75), (0, 0.0)])
def test_sample_weights_set_the_mean(heavy, mean):
    y = np.tile([0.0, 1.0], 200)
    networks = train(np.zeros((400, 1)), y, sample_weight=np.where(y == 1, heavy, 1))
    assert networks.predict([[0]]).mean() == pytest.approx(mean, abs=0.05)


def test_only_the_ratios_of_sample_weights_matter(data):
    X, y = data
    weights = np.linspace(0.1, 3, len(y))
    small, large = (train(X, y, sample_weight=weights * factor, max_epochs=15).predict(X) for factor in (1e-9, 1e9))
    np.testing.assert_allclose(small, large, atol=1e-3)


@MODES
def test_units_do_not_matter(data, settings):
    X, y = data
    moved = (X + 3) * [1e-6, 1, 1e6, 10, 1e3]
    plain = train(X, y, max_epochs=10, **settings).predict(X)
    scaled = train(moved, 1e6 * y + 1e9, max_epochs=10, **settings).predict(moved)
    np.testing.assert_allclose((scaled - 1e9) / 1e6, plain, atol=0.01)


def test_the_size_of_a_block_does_not_matter(data, monkeypatch):
    X, y = data
    together = train(X, y, max_epochs=10).predict(X)
    monkeypatch.setattr(training, "CACHE_FLOATS", 1)
    np.testing.assert_allclose(train(X, y, max_epochs=10).predict(X), together, atol=0.01)


@MODES
def test_a_constant_target_is_predicted_exactly(data, settings):
    X, y = data
    np.testing.assert_allclose(train(X, np.full(len(y), 0.1), max_epochs=5, **settings).predict(X + 1), 0.1, rtol=1e-12)


@MODES
def test_constant_and_repeated_columns_do_no_harm(data, settings):
    X, y = data
    X = np.column_stack([X, np.full(len(y), 0.1), np.zeros(len(y)), X[:, 0]])
    assert np.mean((train(X, y, max_epochs=60, **settings).predict(X) - y) ** 2) < y.var() / 2


@pytest.mark.parametrize("n_rows", [50, 500])
def test_the_default_network_fits_the_toy_curve_far_better_than_a_line(n_rows):
    ratios = []
    for seed in range(3):
        X, y = make_toy(n_rows, random_state=seed)
        ratios.append(error_against_a_line(train(X, y, bootstrap_counts(20, n_rows, random_state=seed)), X, y))
    assert np.mean(ratios) < (0.5 if n_rows == 50 else 0.2)


@pytest.mark.parametrize("n_rows", [2000, 3 * EPOCH_ROWS])
def test_mini_batches_learn_from_the_whole_of_a_sorted_table(n_rows):
    X, y = make_toy(n_rows, random_state=0)
    order = np.argsort(X[:, 0])
    assert error_against_a_line(train(X[order], y[order], hidden=8, max_epochs=40), X, y) < 0.2


def test_an_epoch_and_its_validation_check_are_bounded():
    X, y = make_toy(3 * EPOCH_ROWS, random_state=0)
    seen = []

    def loss(outputs, targets):
        seen.append(len(targets))
        return training.squared_loss(outputs, targets)

    train_networks(Network(max_epochs=1), X, y, bootstrap_counts(1, len(y), random_state=0), random_state=0, loss=loss)
    assert sum(seen) == pytest.approx(EPOCH_ROWS, rel=0.05)  # training skips the held-out rows, and the check the rest


def test_a_member_that_diverges_keeps_finite_weights(data):
    X, y = data
    assert np.isfinite(train(X, y, activation="relu", hidden=(4, 4), learning_rate=1e30).predict(X)).all()


def test_a_prediction_does_not_depend_on_the_other_rows_or_members(data):
    X, y = data
    networks = train(X, y, max_epochs=5)
    np.testing.assert_allclose(networks.predict(np.tile(X, (10, 1)))[[4, 1], -1:], networks.predict(X[-1:], [4, 1]))


def test_wide_tables_are_not_rotated_and_get_a_bounded_number_of_ramps():
    X = np.random.default_rng(0).normal(size=(40, 100))
    np.testing.assert_allclose(Rotation.of(X)(X), (X - X.mean(axis=0)) / X.std(axis=0))
    assert 100 < Ramps.of(X, bins=24)(X).shape[1] <= 100 + MAX_RAMPS


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("hidden", value) for value in (0, 2.5, (4, 0), "4", None, True)],
        *[("activation", value) for value in ("sine", ["tanh"])],
        *[("weight_decay", value) for value in (-1, np.nan, None)],
        *[("learning_rate", value) for value in (0, np.inf, "fast")],
        ("max_epochs", 0),
        ("patience", 0),
        ("batch_size", 0.5),
        ("bins", -1),
    ],
)
def test_a_bad_parameter_is_named(data, name, value):
    with pytest.raises(ValueError, match=f"'{name}' parameter of Network"):
        train(*data, **{name: value})


def test_a_network_too_large_for_memory_is_refused(data):
    with pytest.raises(ValueError, match="GB of memory"):
        train(*data, hidden=(10**6, 10**6))


def test_a_bad_array_is_named(data):
    X, y = data
    counts = bootstrap_counts(2, len(y), random_state=0)
    for name, arrays in [("X", (X * np.nan, y, counts)), ("y", (X, y[1:], counts)), ("counts", (X, y, -counts))]:
        with pytest.raises(ValueError, match=f"^{name} must"):
            train(*arrays)


@MODES
def test_read_only_arrays_give_the_same_networks(data, settings):
    X, y = data
    arrays = X, y, bootstrap_counts(3, len(y), random_state=0), np.linspace(1, 2, len(y))
    expected = train(*(array.copy() for array in arrays), max_epochs=5, **settings).predict(X.copy())
    for array in arrays:
        array.flags.writeable = False
    np.testing.assert_allclose(train(*arrays, max_epochs=5, **settings).predict(X), expected, atol=1e-4)


def test_a_member_that_holds_out_three_rows_of_a_large_table_still_trains():
    X = np.random.default_rng(0).normal(size=(100_000, 2))
    counts = (np.arange(len(X)) // 3 != np.arange(4)[:, None]).astype(int)
    networks = train_networks(Network(max_epochs=5), X, X[:, 0], counts, random_state=0)
    assert (networks.curves[:, 0] > 0).all()
    assert np.mean((networks.predict(X[:500]) - X[:500, 0]) ** 2) < 0.05


def test_a_member_with_nothing_to_stop_on_is_refused():
    with pytest.raises(ValueError, match="member 1 has none"):
        train_networks(Network(), np.eye(3), [1, 2, 3], [[0, 1, 2], [1, 1, 1]])


def test_a_table_too_large_to_keep_is_sampled_afresh(monkeypatch):
    monkeypatch.setattr(training, "KEPT_FLOATS", 0)
    X = np.linspace(-1, 1, 2 * EPOCH_ROWS)[:, None]
    networks = train_networks(Network(), X, X[:, 0] ** 2, bootstrap_counts(2, len(X), random_state=0), random_state=0)
    assert np.abs(networks.predict(X) - X[:, 0] ** 2).mean() < 0.03


def test_mini_batches_without_a_training_row_are_skipped():
    X, counts = np.linspace(-1, 1, 3000)[:, None], np.zeros((1, 3000), dtype=int)
    counts[0, [0, 1500, -1]] = 1
    assert np.abs(train_networks(Network(), X, X[:, 0], counts, random_state=0).predict(X) - X[:, 0]).mean() < 0.2
