import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_friedman1
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from balancing_nb import BalancingRegressor, Network
from balancing_nb.inputs.copies import find_rows

pytestmark = pytest.mark.filterwarnings("error")


def test_friedmans_real_inputs_stand_out():
    X, y = make_friedman1(400, noise=1, random_state=1)
    table = BalancingRegressor(Network(8), 20, random_state=0).fit(X, y).relevance(X, y)
    assert (table.relevance[:5] > 3 * table["std"][:5]).all()
    assert table.relevance[:5].min() > 5 * table.relevance[5:].abs().max()


@pytest.mark.parametrize("rows", [slice(None), slice(None, None, -1), slice(50, 250)])
def test_training_rows_are_known_in_any_order(rows):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 2)), rng.normal(size=300)
    model = BalancingRegressor(KNeighborsRegressor(1), 15, "bagging", random_state=0).fit(X, y)
    assert model.relevance(X[rows], y[rows]).relevance.abs().max() < 0.5  # in the bag, each would exceed 1


def test_a_pipeline_and_a_plain_member_agree(frame):
    X, y = frame[0].assign(same=1).set_axis([0] * 150), frame[1].to_numpy()
    pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough"), Ridge())
    plain, piped = (BalancingRegressor(m, 10, random_state=0).fit(X, y).relevance(X, y) for m in (Ridge(), pipeline))
    assert plain.index.tolist() == X.columns.tolist() and not plain.loc["same"].any()
    assert np.allclose(plain, piped, rtol=0.2, atol=0.01)
    assert np.isclose(plain.relevance["size"], 2 * np.var(2 * X["size"]), rtol=0.2)


def test_the_spread_counts_groups_and_sampled_rows(data):
    X, y = (np.repeat(array[:40], 10, axis=0) for array in data)
    y = y + np.linspace(0, 1e-3, 400)  # nearly copies, which only `groups` can tell
    rowwise = BalancingRegressor(Ridge(), 20, random_state=0).fit(X, y)
    grouped = BalancingRegressor(Ridge(), 20, random_state=0).fit(X, y, groups=np.arange(400) // 10)
    std = rowwise.relevance(X, y)["std"]["x3"]
    assert grouped.relevance(X, y)["std"]["x3"] > 1.5 * std
    assert rowwise.relevance(X, y, max_rows=50)["std"]["x3"] > 1.5 * std


def test_repeated_rows_are_matched_in_order():
    assert find_rows(np.array([7, 7, 5, 7, 1]), np.array([5, 7, 7])).tolist() == [1, 2, 0, -1, -1]


def test_bad_requests(data):
    X, y = data
    model = BalancingRegressor(Ridge(), 3).fit(X, y)
    for arguments, cause in [((X, y[1:]), "lengths"), ((X, y, 0), "n_repeats"), ((X[:1], y[:1]), "at least 2 rows")]:
        with pytest.raises(ValueError, match=cause):
            model.relevance(*arguments)
