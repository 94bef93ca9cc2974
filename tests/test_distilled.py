"""A distilled model answers like its teacher, and its bytes hold nothing of any one row."""

import pickle

import numpy as np
import pandas as pd
import pytest
from saved_models import table
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import RocCurveDisplay
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor
from test_saved import assert_plain

from balancing_nb import BalancingClassifier, BalancingRegressor, DistilledRegressor

pytestmark = pytest.mark.filterwarnings("error")
SECRETS = ["Byron", "byron", "Lovelace", "lovelace", "Babbage", "babbage", "furlong", "withheld", "secretgrade"]


@pytest.fixture(autouse=True, scope="module")
def short_lessons():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("balancing_nb.findings.distillation.LEAST_NEW_ROWS", 6000)
        yield


def houses(n_rows, seed=0):
    """Each sort of rare text is in nine rows: a label, a word, a unit, a note and an ordered category."""
    rng, row = np.random.default_rng(seed), np.arange(n_rows)
    size, town, rare = rng.uniform(1, 3, n_rows), rng.choice(["north", "south", "east"], n_rows), row < 9
    X = pd.DataFrame(
        {
            "size": size,
            "town": np.where(rare, "Byron", town),
            "street": [f"Lovelace {i}" if i < 9 else f"{rng.choice(['green', 'high'])} lane no{i}" for i in row],
            "plot": np.where(row == 9, "withheld", [f"{rng.integers(99)} {'furlong' if r else 'm'}" for r in rare]),
            "grade": pd.Categorical.from_codes(np.where(rare, 1, row % 2 * 2), ["a", "secretgrade", "c"], ordered=True),
            "agent": np.where(rare, "Babbage", [f"agent {chr(65 + i % 6)}{chr(65 + i % 7)}" for i in row]),
        }
    )
    return X, 10 * size + 8 * (town == "south") + size * rng.normal(size=n_rows)


@pytest.fixture(scope="module", params=["amounts", "classes"])
def pair(request):
    X, y = houses(500)
    X, y = pd.concat([X, X[100:200]]), np.append(y, y[100:200])  # copies, so that the teacher keeps fingerprints
    if request.param == "amounts":
        teacher = BalancingRegressor([Ridge(), KNeighborsRegressor()], 10, random_state=0).fit(X, y)
    else:
        teacher = BalancingClassifier(LogisticRegression(), 5, random_state=0).fit(X, pd.qcut(y, 3, list("lmh")))
    return teacher, teacher.distil(X), X, y


def answer(model, X):
    return model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)


def test_the_bytes_hold_no_rare_text_row_target_or_fingerprint(pair):
    teacher, student, X, y = pair
    whole, saved, ensemble = pickle.dumps(teacher), pickle.dumps(student), teacher.ensemble_
    assert all(text.encode() in whole for text in ["Byron", "lovelace", "Babbage", "furlong", "secretgrade"])
    assert [text for text in SECRETS if text.encode() in saved] == [] and b"south" in saved
    prints = [*ensemble.hashes, *([] if ensemble.copies is None else ensemble.copies.keys)]
    rows = ensemble.encoder.transform(X)
    for value in [*y, *prints, *rows[:, :3], *rows[:, :3].astype(float), *np.float32(y).reshape(-1, 2)]:
        assert value.tobytes() not in saved
    assert sum(size.tobytes() in saved for size in X["size"].unique()) <= 3  # the median and the extremes
    assert len(saved) < 1e6
    assert_plain(student)


def test_it_follows_its_teacher_as_closely_as_it_says(pair):
    teacher, student, *_ = pair
    X = houses(600, seed=1)[0][9:]
    wanted = answer(teacher, X)
    fidelity = 1 - np.mean((answer(student, X) - wanted) ** 2) / wanted.var(axis=0).mean()
    assert fidelity > 0.97 and abs(fidelity - student.fidelity_) < 0.02
    assert f"{student.fidelity_:.2%}" in str(student)


def test_it_reads_the_same_tables_and_stays_as_saved(pair):
    teacher, student, X, _ = pair
    expected = answer(student, X[:20])
    assert np.array_equal(answer(pickle.loads(pickle.dumps(student)), X[:20].iloc[:, ::-1]), expected)
    assert np.allclose(answer(student, X[3:4]), expected[3], rtol=1e-4, atol=1e-5)
    assert student.feature_names_in_.tolist() == list(X) and student.columns_.index.equals(teacher.columns_.index)
    with pytest.raises(ValueError, match="lacks columns.*'town'"):
        student.predict(X.drop(columns="town"))
    explained = student.explain(X[:2], X[20:30]).sum(axis=1)
    assert np.allclose(explained, expected[:2] if expected.ndim == 1 else expected[:2].max(axis=1), rtol=1e-4)


@pytest.mark.parametrize("change", [{}, {"size": np.nan}, {"town": "new"}, {"size": 3.6}], ids=str)
def test_it_has_the_same_doubt(pair, change):
    teacher, student, *_ = pair
    X = houses(400, seed=1)[0][9:].assign(**change)
    if hasattr(student, "classes_"):
        sure, own = (model.predict_proba(X).max(axis=1).mean() for model in (teacher, student))
        sets, own_sets = (model.predict_set(X).sum(axis=1).mean() for model in (teacher, student))
        assert abs(sure - own) < 0.06 and abs(sets - own_sets) < 0.2
    else:
        for kind, leeway in ("prediction", 0.12), ("confidence", 0.3):
            width, own = (np.ptp(model.predict_interval(X, kind=kind), axis=0).mean() for model in (teacher, student))
            assert abs(own / width - 1) < leeway
        assert (np.diff(student.predict_quantiles(X, [0.1, 0.5, 0.9]), axis=0) >= 0).all()


def test_the_teacher_is_left_alone_and_the_student_is_the_same_each_time(frame):
    teacher = BalancingRegressor(Ridge(), 4, random_state=0).fit(*frame)
    before, X = teacher.predict_interval(frame[0]), frame[0].assign(town=lambda X: X["town"].mask(X.index < 145, "a"))
    assert pickle.dumps(teacher.distil(X)) == pickle.dumps(teacher.distil(X))
    assert np.array_equal(teacher.predict_interval(frame[0]), before)


def test_it_follows_the_weights(data):
    teacher = BalancingRegressor(DecisionTreeRegressor(max_depth=1), 20, "bumping", random_state=0).fit(*data)
    assert teacher.distil(data[0]).fidelity_ > 0.9


def test_every_sort_of_column_a_pipeline_and_a_time_series_split():
    X, y = table()
    pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), ["colour"])), Ridge())
    teacher = BalancingRegressor([pipeline, Ridge()], resampling=TimeSeriesSplit(3), random_state=0).fit(X, y)
    assert np.abs(teacher.distil(X).predict(X) - teacher.predict(X)).mean() < 0.1 * y.std()


def test_a_trend_goes_on():
    days, row = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=300, freq="7D")}), np.arange(300)
    y = 50 + 0.3 * row + np.sin(row**2)
    teacher = BalancingRegressor(KNeighborsRegressor(), 10, random_state=0).fit(days[:240], y[:240])
    student = teacher.distil(days)
    assert (
        np.abs(student.predict(days[240:]) - y[240:]).mean() < 3 + np.abs(teacher.predict(days[240:]) - y[240:]).mean()
    )
    assert student.predict(days[-9:]).mean() > y[:240].max()


@pytest.mark.parametrize("y", [np.full(150, 7.0), np.arange(150) % 2 * 1.0], ids=["constant", "bounded"])
def test_a_target_keeps_to_its_range(frame, y):
    student = BalancingRegressor(Ridge(), 4, random_state=0).fit(frame[0], y).distil(frame[0])
    bounds = np.array(student.predict_interval(frame[0]))
    assert y.min() - 1e-6 <= bounds.min() and bounds.max() <= y.max() + 1e-6


def test_displays_work_on_an_array(data):
    X, y = data[0], data[1] > 14
    student = BalancingClassifier(LogisticRegression(), 4, random_state=0).fit(X, y).distil(X)
    assert RocCurveDisplay.from_estimator(student, X, y).roc_auc > 0.85


def test_refusals(pair):
    teacher, student, X, y = pair
    with pytest.raises(ValueError, match="at least 10 rows"):
        teacher.distil(X[:9])
    with pytest.raises(TypeError, match="cannot be fitted"):
        student.fit(X, y)
    for call in BalancingRegressor().distil, DistilledRegressor().predict:
        with pytest.raises(NotFittedError):
            call(X)
