"""Error estimates, the decomposition, the pool and the paper's combiners, on plain arrays."""

from inspect import signature

import numpy as np
import pytest

from balancing_nb.bootstrap import bootstrap_counts
from balancing_nb.checks import blocks
from balancing_nb.combiners.ambiguity import ambiguity
from balancing_nb.combiners.bagging import bagging
from balancing_nb.combiners.balancing import balancing
from balancing_nb.combiners.bumping import bumping
from balancing_nb.decomposition import ambiguities, gram_matrix, squared_errors
from balancing_nb.errors import estimate_errors
from balancing_nb.pool import Pool, combine
from balancing_nb.simplex import balance

FUNCTIONS = [estimate_errors, squared_errors, ambiguities, balance, Pool]
COMBINERS = [bagging, bumping, ambiguity, balancing]
seeds = pytest.mark.parametrize("seed", range(8))


def arrays(seed=0, n_members=6, n_rows=40):
    """A value for every argument. They are read-only, so a function that writes to one fails its tests."""
    rng = np.random.default_rng(seed)
    y = rng.normal(size=n_rows)
    values = {
        "outputs": y + rng.normal(size=(n_members, n_rows)) * rng.uniform(0.5, 1.5, size=(n_members, 1)),
        "y": y,
        "counts": bootstrap_counts(n_members, n_rows, random_state=rng),
        "sample_weight": rng.integers(4, size=n_rows).astype(float),
        "weights": rng.dirichlet(np.ones(n_members)),
        "errors": rng.uniform(1, 2, n_members),
    }
    for value in values.values():
        value.flags.writeable = False
    return values


def call(function, values):
    return function(**{name: values[name] for name in signature(function).parameters if name in values})


def repeated(values):
    """The same table with each row written out `sample_weight` times."""
    times = values["sample_weight"].astype(int)
    rows = {name: values[name].repeat(times, axis=-1) for name in ["outputs", "y", "counts"]}
    return values | rows | {"sample_weight": None}


def estimates_by_loop(outputs, y, counts):
    members, rows = range(len(outputs)), range(len(y))
    judges = {mu: [i for i in members if counts[i, mu] == 0] for mu in rows}
    row = {mu: np.mean([(outputs[i, mu] - y[mu]) ** 2 for i in judges[mu]]) for mu in rows if judges[mu]}
    for i in members:
        exam = [mu for mu in rows if counts[i, mu] == 0]
        validation = np.mean([(outputs[i, mu] - y[mu]) ** 2 for mu in exam])
        yield validation / np.mean([row[mu] for mu in exam]) * np.mean(list(row.values()))


@pytest.mark.parametrize("n_rows", [2, 5, 40])
@pytest.mark.parametrize("n_members", [1, 2, 5, 30])
def test_estimates_match_the_formulas_written_as_loops(n_members, n_rows):
    values = arrays(0, n_members, n_rows) | {"sample_weight": None}
    np.testing.assert_allclose(call(estimate_errors, values), list(call(estimates_by_loop, values)))


def test_estimates_ignore_outputs_on_rows_that_were_trained_on():
    values = arrays()
    changed = values | {"outputs": np.where(values["counts"] > 0, 1e6, values["outputs"])}
    np.testing.assert_allclose(call(estimate_errors, changed), call(estimate_errors, values))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("combiner", COMBINERS)
def test_perfect_members_have_no_error_and_valid_weights(combiner):
    pool = Pool(np.full((6, 40), 3.0), np.full(40, 3.0), arrays()["counts"])
    assert not pool.errors.any()
    assert combine(combiner, pool, pool.outputs).sum() == pytest.approx(1)


@pytest.mark.parametrize(("counts", "weight"), [([[0, 2], [1, 1]], None), ([[0, 2], [2, 0]], [1, 0])])
def test_a_member_with_no_validation_row_is_named(counts, weight):
    with pytest.raises(ValueError, match="counts must hold out.*member 1"):
        estimate_errors(np.ones((2, 2)), [0, 1], counts, weight)


@seeds
def test_the_decomposition_equals_the_error_computed_directly(seed):
    values = arrays(seed, n_members=1 + 5 * seed)
    weights, outputs, row_weights = values["weights"], values["outputs"], values["sample_weight"]
    direct = pytest.approx(np.average((weights @ outputs - values["y"]) ** 2, weights=row_weights))
    errors, G = call(squared_errors, values), gram_matrix(outputs, outputs[-1], row_weights)
    assert weights @ (errors - call(ambiguities, values)) == direct
    assert weights @ G @ weights + weights @ (errors - G.diagonal()) == direct


@seeds
@pytest.mark.parametrize("function", [estimate_errors, squared_errors, ambiguities, balance])
def test_sample_weights_equal_repeated_rows(function, seed):
    values = arrays(seed)
    assert (values["sample_weight"] == 0).any()
    np.testing.assert_allclose(call(function, values), call(function, repeated(values)), atol=1e-7)


@seeds
@pytest.mark.parametrize("combiner", COMBINERS)
def test_combiners_treat_sample_weights_as_repeated_rows(combiner, seed):
    weighted, written_out = call(Pool, arrays(seed)), call(Pool, repeated(arrays(seed)))
    same = pytest.approx(combine(combiner, written_out, written_out.outputs), abs=1e-7)
    assert combine(combiner, weighted, weighted.outputs.copy()) == same


@pytest.mark.parametrize("function", [estimate_errors, squared_errors, ambiguities, balance])
def test_rows_of_weight_zero_and_the_scale_of_the_weights_change_nothing(function):
    values = arrays()
    ignored = values["sample_weight"] == 0
    changed = {
        "outputs": np.where(ignored, 1e9, values["outputs"]),
        "y": np.where(ignored, -1e9, values["y"]),
        "sample_weight": 1e-9 * values["sample_weight"],
    }
    np.testing.assert_allclose(call(function, values | changed), call(function, values), atol=1e-7)


def test_new_inputs_do_not_inherit_the_weights_of_the_training_rows():
    pool, new = call(Pool, arrays(0)), arrays(1)["outputs"]
    np.testing.assert_allclose(balancing(pool, new), balance(pool.errors, new))


@pytest.mark.parametrize("combiner", COMBINERS)
def test_a_single_member_gets_all_the_weight(combiner):
    pool = call(Pool, arrays())[0]
    assert combine(combiner, pool, pool.outputs).tolist() == [1]


def test_bumping_judges_on_all_rows_and_balancing_on_those_held_out():
    pool = Pool([[0, 0, 3], [2, 2, 2]], y=[0, 0, 0], counts=[[2, 1, 0], [1, 2, 0]])
    assert bumping(pool, pool.outputs).tolist() == [1, 0]
    assert balancing(pool, pool.outputs).tolist() == [0, 1]


@pytest.mark.parametrize("members", [slice(1, 4), [4, 0], -1, np.arange(6) % 2 == 0])
def test_indexing_a_pool_picks_members_and_keeps_the_rows(members):
    values = arrays() | {"groups": np.arange(40) // 2, "kinds": np.array(list("abcdef"))}
    part = call(Pool, values)[members]
    for name in ["outputs", "counts", "kinds"]:
        np.testing.assert_array_equal(getattr(part, name).ravel(), values[name][members].ravel())
    for name in ["y", "sample_weight", "groups"]:
        np.testing.assert_array_equal(getattr(part, name), values[name])


def test_reweighting_leaves_the_original_pool_alone():
    values = arrays()
    pool = call(Pool, values | {"sample_weight": None})
    np.testing.assert_allclose(pool.reweighted(values["sample_weight"]).errors, call(estimate_errors, values))
    assert (pool.sample_weight == 1).all()


def test_kinds_come_in_order_of_appearance():
    pool = call(Pool, arrays(n_members=3) | {"kinds": ["tree", "net", "tree"]})
    assert [mask.tolist() for mask in pool.by_kind()] == [[True, False, True], [False, True, False]]


def with_first(array, value):
    changed = array.astype(object)
    changed.flat[0] = value
    return changed.tolist()


FAULTS = {
    "nan": lambda array: with_first(array, np.nan),
    "infinite": lambda array: with_first(array, np.inf),
    "none": lambda array: with_first(array, None),
    "text": lambda array: with_first(array, "n/a"),
    "complex": lambda array: with_first(array, 1j),
    "ragged": lambda array: with_first(array, [1, 2]),
    "empty": lambda array: array[:0],
    "extra axis": lambda array: array[..., None],
    "missing axis": lambda array: array[0],
}
ARGUMENTS = [(function, name) for function in FUNCTIONS for name in signature(function).parameters if name in arrays()]


@pytest.mark.parametrize(("function", "name"), ARGUMENTS)
def test_a_faulty_argument_is_named(function, name):
    values = arrays()
    for fault in FAULTS.values():
        with pytest.raises(ValueError, match=f"^{name} "):
            call(function, values | {name: fault(values[name])})


@pytest.mark.parametrize(("function", "name"), [pair for pair in ARGUMENTS if pair[1] != "outputs"])
def test_a_length_that_differs_is_named(function, name):
    values = arrays()
    with pytest.raises(ValueError, match=f"^{name} must have shape"):
        call(function, values | {name: values[name][..., 1:]})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("counts", np.full((6, 40), -1)),
        ("counts", np.full((6, 40), 0.5)),
        ("counts", np.full((6, 40), 1e12)),
        ("sample_weight", np.zeros(40)),
        ("sample_weight", np.arange(40) - 1),
        ("groups", [0, 1]),
        ("kinds", ["net"]),
    ],
)
def test_a_value_that_makes_no_sense_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} "):
        call(Pool, arrays() | {name: value})


@pytest.mark.parametrize("combiner", [ambiguity, balancing])
def test_transposed_outputs_are_refused(combiner):
    pool = call(Pool, arrays())
    with pytest.raises(ValueError, match="outputs must have shape .6 members"):
        combiner(pool, pool.outputs.T)


@pytest.mark.parametrize("result", [[1], [0.5, 0.6], [1.5, -0.5], [np.nan, 1], None])
def test_a_combiner_must_return_weights(result):
    pool = call(Pool, arrays(n_members=2))
    with pytest.raises(ValueError, match="combiner"):
        combine(lambda pool, outputs: result, pool, pool.outputs)


@pytest.mark.parametrize(("length", "width", "n_blocks"), [(0, 5, 0), (7, 0, 1), (7, 4, 4), (7, 1000, 7)])
def test_blocks_cover_every_item_once(length, width, n_blocks):
    slices = blocks(length, width, budget=10)
    assert len(slices) == n_blocks and [i for block in slices for i in range(block.start, block.stop)] == list(
        range(length)
    )
