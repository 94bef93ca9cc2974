import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import TimeSeriesSplit

from balancing_nb import BalancingRegressor, Pool, bagging, simulations
from balancing_nb.replicate import replicate, store_windows
from balancing_nb.simulations import PAPER_COMBINERS, UNFAIR, Trial, per_split, score_trial, simulate, table1

rng = np.random.default_rng(0)
X = rng.normal(size=(60, 3))
y = X[:, 0] + rng.normal(size=60)
words = np.where(y > 1, "high", "low")


def quick(X=X, y=y, **options):
    return simulate(X, y, **{"members": Ridge(), "n_estimators": 6, "cv": 2, "random_state": 0, **options})


def scores(decreases):
    rows = [(split, 5, method, value) for method in decreases for split, value in enumerate(decreases[method])]
    return pd.DataFrame(rows, columns=["split", "size", "method", "decrease"])


def test_scores_of_a_trial_worked_by_hand():
    pool = Pool([[2, 2], [1, 1]], [0, 0], [[2, 0], [0, 2]])
    table = pd.DataFrame(score_trial(Trial(pool, np.array([[1.0], [-3.0]]), np.zeros(1)))).set_index("method")
    expected = {"bumping": -80, "bagging": 80, "ambiguity": 80, "unfair bumping": 80, "unfair balancing": 100}
    assert table["decrease"][list(expected)].to_dict() == pytest.approx(expected, abs=1e-4)
    assert (table["individual"] == 5).all()
    assert table["kept"][["bumping", "bagging"]].tolist() == [1, 2]


def test_bounds_hold_in_every_draw():
    results = quick(members=None, sizes=[1, 3, 6], n_draws=4)
    table = results.pivot(index=["split", "size", "draw"], columns="method", values="decrease")
    assert table.shape == (2 * 3 * 4, 7)
    assert (table["bagging"] > -1e-9).all()
    assert (table["unfair balancing"] > table.max(axis=1) - 1e-3).all()
    np.testing.assert_allclose(table.xs(1, level="size"), 0, atol=1e-9)
    np.testing.assert_allclose(table.xs(6, level="size")["bagging"].groupby("split").std(), 0, atol=1e-9)


def test_combiners_see_test_inputs_but_no_test_targets():
    seen = []

    def spy(pool, outputs):
        seen.append((pool, outputs))
        return bagging(pool, outputs)

    for target in (y, np.append(y[:50], y[50:] + 100)):
        quick(y=target, combiners={"spy": spy}, cv=[(range(50), range(50, 60))])
    (pool, outputs), (other_pool, other_outputs) = seen
    assert outputs.shape == (6, 10)
    np.testing.assert_array_equal(pool.y, y[:50])
    np.testing.assert_array_equal(pool.outputs, other_pool.outputs)
    np.testing.assert_array_equal(outputs, other_outputs)


def test_the_seed_decides_and_the_workers_do_not():
    options = {"sizes": [3], "n_draws": 2}
    with parallel_config("threading"):
        pd.testing.assert_frame_equal(quick(**options), quick(**options, n_jobs=2))
    assert not quick(**options).equals(quick(**options, random_state=1))


def test_any_table_and_any_splitter():
    columns = {"x": np.where(X[:, 1] > 1, np.nan, X[:, 0]), "shop": ["a", "b", "c"] * 20}
    frame = pd.DataFrame(columns, index=np.arange(60)[::-1])
    results = quick(frame, pd.Series(y, frame.index), cv=TimeSeriesSplit(3))
    assert results["split"].nunique() == 3 and results.notna().all(axis=None)
    pd.testing.assert_frame_equal(results, quick(pl.DataFrame(columns), list(y), cv=TimeSeriesSplit(3)))


def test_groups_stay_together():
    groups, pools = np.arange(60) // 6, []
    quick(y=groups, groups=groups, combiners={"spy": lambda pool, o: pools.append(pool) or bagging(pool, o)})
    assert not set(pools[0].y) & set(pools[1].y)
    assert np.ptp(pools[0].counts.reshape(6, -1, 6), axis=2).max() == 0


def test_failed_members_are_left_out():
    with pytest.warns(FitFailedWarning):
        assert set(quick(members=[Ridge(), Ridge(alpha=-1)])["size"]) == {3}
    with pytest.warns(FitFailedWarning), pytest.raises(ValueError, match="only 3 members"):
        quick(members=[Ridge(), Ridge(alpha=-1)], sizes=[4])


def test_perfect_members_leave_nothing_to_decrease():
    assert (quick(y=np.zeros(60), members=DummyRegressor())["decrease"] == 0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"combiners": ["baging"]}, "names from .*'bagging'"),
        ({"combiners": 3}, "combiners must hold functions"),
        ({"combiners": ["bagging", bagging]}, "one name twice"),
        ({"y": None}, "y is None"),
        ({"classes": "yes"}, "classes must be True"),
        ({"classes": True}, "continuous"),
        ({"y": words, "classes": False}, "must hold a number"),
        ({"y": words}, "scikit-learn classifier"),
        ({"y": ["same"] * 60}, "only one class"),
        ({"X": {}, "y": None}, "one or more"),
        ({"X": {"a": X}, "y": None}, r"each as \(X, y\)"),
        ({"X": {"a": (X, y)}, "y": ["bagging"]}, "combiners by keyword"),
        ({"X": {"a": (X, y), "b": (X, y[1:])}, "y": None}, "In the table 'b'.*lengths"),
        ({"combiners": {"unfair bumping": bagging}}, "belong to the references"),
        ({"combiners": {"ones": lambda pool, _: np.ones(len(pool))}}, "sum to 1"),
        ({"sizes": [7]}, "more than n_estimators"),
        ({"sizes": 3}, "sizes must be a list"),
        ({"sizes": [0]}, "sizes must be a list"),
        ({"n_draws": 0}, "n_draws"),
        ({"y": y[1:]}, "lengths"),
        ({"cv": []}, "at least one split"),
        ({"cv": [(range(50), range(49, 60))]}, "both the training and the test"),
        ({"cv": [(range(50), range(50, 60))], "groups": np.arange(60) % 7}, "both the training and the test"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        quick(**options)


def test_combiners_by_name_and_the_default_leave_the_papers_numbers_alone():
    paper, default = quick(combiners=PAPER_COMBINERS), quick()
    pd.testing.assert_frame_equal(paper, quick(combiners=["bumping", bagging, "ambiguity", "balancing"]))
    pd.testing.assert_frame_equal(paper, default[default["method"] != "smoothed"].reset_index(drop=True))
    assert "smoothed" in per_split(default)
    assert list(per_split(quick(combiners="stacking"))) == ["stacking", *UNFAIR]
    assert per_split(quick(combiners={"mine": "bagging"}))["mine"].equals(per_split(paper)["bagging"])


def test_one_argument_asks_for_the_default_pool(monkeypatch):
    asked, train_trial = [], simulations.train_trial

    def note_and_train_less(model, *rest):
        asked.append(model.get_params())
        return train_trial(model.set_params(n_estimators=5), *rest)

    monkeypatch.setattr(simulations, "train_trial", note_and_train_less)
    results = simulate(X, y, members="auto", cv=[(range(50), range(50, 60))])
    default = BalancingRegressor().get_params()
    assert all(asked[0][name] == default[name] for name in ("members", "n_estimators", "resampling"))
    assert results.notna().all(axis=None)


def test_each_table_of_a_dict_is_scored_as_if_alone():
    groups = np.arange(60) // 3
    results = quick({"amounts": (X, y), "grouped classes": (X, words, groups)}, None, members=None)
    pd.testing.assert_frame_equal(results["amounts"], quick(members=None))
    pd.testing.assert_frame_equal(results["grouped classes"], quick(y=words, groups=groups, members=None))
    assert list(table1(results, "error").index) == [*results, "mean"]


@pytest.mark.parametrize(
    ("target", "options", "shape"),
    [
        (words, {}, (2,)),
        (pl.Series(words), {}, (2,)),
        (pd.Series(y > 1, np.arange(60)[::-1]).astype(int).astype("category"), {}, (2,)),
        (y > 1, {"classes": True}, (2,)),
        (np.digitize(y, [-1, 1]), {"members": [LogisticRegression()]}, (3,)),
        (y > 1, {}, ()),
        (y.astype(str), {}, ()),
    ],
)
def test_what_means_classes(target, options, shape):
    pools = []
    quick(y=target, combiners=lambda pool, o: pools.append(pool) or bagging(pool, o), **{"members": None} | options)
    assert pools[0].y.shape[1:] == shape


def test_folds_of_classes_are_stratified_and_the_error_is_the_brier_score():
    rare, counts = np.arange(60) < 5, []

    def spy(pool, outputs):
        counts.append(pool.y[:, 1].sum())
        return bagging(pool, outputs)

    results = quick(y=rare, combiners=spy, members=DummyClassifier(strategy="constant", constant=0), cv=5)
    assert counts == [4] * 5
    np.testing.assert_allclose(results["error"], 2 / 12)


def test_a_test_class_that_training_never_had_is_a_miss():
    target, member = ["b"] * 25 + ["c"] * 25 + ["a"] * 10, DummyClassifier(strategy="constant", constant=0)
    np.testing.assert_allclose(quick(y=target, members=member, cv=[(range(50), range(50, 60))])["error"], 2)


def errors(unit, **methods):
    return scores(methods).assign(error=lambda table: unit * table["decrease"], individual=unit * 4.0)


@pytest.mark.parametrize(
    ("unit", "text"), [(1, "1.13 ± 0.010"), (1e-3, "0.00113 ± 1.0e-05"), (1e5, "113,000 ± 1,000"), (0, "0.00 ± 0.0")]
)
def test_errors_have_significant_figures(unit, text):
    assert table1(errors(unit, bagging=[1.12, 1.14]), "error").loc["mean", "bagging"] == text


@pytest.mark.parametrize("unit", [1, 1e6])
def test_errors_of_several_tables_are_averaged_as_ratios(unit):
    results = {"a": errors(1, mine=[1, 1], bagging=[2, 2]), "b": errors(unit, mine=[4, 4], bagging=[2, 2])}
    assert table1(results, "error").loc["mean"].tolist() == ["×0.500 ± 0.0"] * 2
    assert table1(results, "error", baseline="bagging").loc["mean", "mine"] == "×1.00 ± 0.0"


def test_ratios_are_paired_and_a_perfect_split_does_no_harm():
    results = errors(1, half=[0, 1, 2], steady=[1, 1, 1], bagging=[0, 2, 4])
    mean = table1({"a": results, "b": results}, "error", baseline="bagging").loc["mean"]
    assert mean.tolist() == ["×0.500 ± 0.0", f"×0.500 ± {0.5 / 3**0.5:.2f}"]


def test_differences_are_paired():
    results = scores({"mine": [11, 31], "bagging": [10, 30]})
    assert table1(results).loc["mean"].tolist() == ["21.0 ± 10.0", "20.0 ± 10.0"]
    assert table1(results, baseline="bagging").loc["mean"].to_dict() == {"mine": "1.0 ± 0.0"}
    assert table1(results[results["split"] == 0]).loc["mean", "mine"] == "11.0"


def test_a_copy_of_a_data_set_does_not_shrink_the_standard_error():
    results = scores({"bagging": [10, 30]})
    assert table1({"a": results, "b": results})["bagging"].tolist() == ["20.0 ± 10.0"] * 3


def test_the_largest_size_counts():
    results = scores({"bagging": [10, 30]})
    assert per_split(pd.concat([results.assign(size=2, decrease=0), results]))["bagging"].tolist() == [10, 30]


def test_bad_table_arguments():
    results = scores({"bagging": [10, 30]})
    with pytest.raises(ValueError, match="baseline must be one of"):
        table1(results, baseline="nope")
    with pytest.raises(ValueError, match="value='nope'"):
        table1(results, "nope")
    with pytest.raises(ValueError, match="same methods and number of splits"):
        table1({"a": results, "b": results[:1]})


def test_store_windows():
    future, random = store_windows(1177, "next"), store_windows(1177, "random")
    assert np.concatenate([test for _, test in future]).tolist() == list(range(577, 1177))
    for (train, test), shuffled in zip(future, random, strict=True):
        assert len(train) == len(shuffled[0]) == 500 and train.max() < test.min()
        assert sorted(np.concatenate(shuffled)) == [*train, *test]
        assert shuffled[1].min() < shuffled[0].max()
    with pytest.raises(ValueError, match="n_windows must be from 1 to 6"):
        store_windows(1177, "next", 7)
    with pytest.raises(ValueError, match="test_days"):
        store_windows(1177, "last")


def test_replicate_writes_what_it_prints(tmp_path, capsys):
    replicate(tmp_path / "paper", n_splits=1, n_windows=1, n_jobs=1)
    table = (tmp_path / "paper/table1.txt").read_text(encoding="utf-8")
    assert table in capsys.readouterr().out
    stores = pd.read_csv(tmp_path / "paper/stores_next.csv")
    assert f"{stores.groupby('method')['decrease'].mean()['balancing']:z.1f}" in table
    assert (tmp_path / "paper/figure1.png").read_bytes().startswith(b"\x89PNG")
    assert len(pd.read_csv(tmp_path / "paper/boston.csv")) == 5 * 48 * 7


def test_replicate_is_a_command():
    command = [sys.executable, "-m", "balancing_nb.replicate", "--help"]
    assert "Table 1 and Figure 1" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
