import pickle
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from balancing_nb.columns import choose_reading, read_column
from balancing_nb.tables import TableEncoder, as_table
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks


def frame(values, dtype=None):
    return pd.DataFrame({"c": pd.Series(values, dtype=dtype)})


def encode(X):
    out = TableEncoder().fit_transform(X)
    assert out.dtype == np.float32 and out.flags.c_contiguous and np.isfinite(out).all()
    return out


def names(X):
    return list(TableEncoder().fit(X).get_feature_names_out())


def read(values):
    column = pd.Series(values, name="c")
    return read_column(column, choose_reading(column))


def normal(n=50):
    return np.random.default_rng(0).normal(size=n)


@parametrize_with_checks([TableEncoder()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (sparse.eye(3), "Sparse"),
        (np.ones((2, 2), complex), "Complex"),
        (frame([1j, 2]), "Complex"),
        (np.ones(3), "Reshape"),
        (pd.Series([1, 2]), "1D"),
        (pl.Series([1, 2]), "1D"),
        (np.ones((2, 2, 2)), "3D"),
        (np.ones((0, 2)), "0 sample"),
        (pd.DataFrame(index=range(3)), "0 feature"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "duplicate.*'a'"),
        ([[1, 2], [3]], "same number of cells"),
        (frame([[1], [2], [3]]), "'c' holds lists"),
    ],
)
def test_bad_tables_are_refused(X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        TableEncoder().fit(X)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_containers_agree_and_are_left_alone():
    X = normal(60).reshape(20, 3)
    X[3, 1] = np.nan
    before, expected = X.copy(), encode(X)
    X.flags.writeable = False
    masked = np.ma.array(np.nan_to_num(X), mask=np.isnan(X))
    frames = [pd.DataFrame(X), pd.DataFrame(X).astype("Float64"), pl.DataFrame(X), pd.DataFrame(X).astype(str)]
    for other in [X, X.tolist(), np.matrix(X), masked, X.astype(object), X.astype(str), *frames]:
        assert_array_equal(encode(other), expected)
        assert_array_equal(TableEncoder().fit(X).transform(other), expected)
    assert_array_equal(X, before)
    assert as_table(X) is X


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1e-2), (0, 1e-6), (0, 1e300), (0, 1e-300), (1.7e18, 1e9)])
def test_units_do_not_matter(shift, scale):
    assert_allclose(encode(frame(shift + scale * normal())), encode(frame(normal())), atol=1e-4)


@pytest.mark.parametrize("n", [20, 50, 2000])
@pytest.mark.parametrize("wild", [1e12, -9999, -1e308, 1e4, np.inf])
def test_a_wild_cell_leaves_the_scale_alone(n, wild):
    x = 50 + 10 * normal(n)
    clean, dirty = encode(frame(x))[:, 0], encode(frame([*x, wild]))[:, 0]
    assert_allclose(dirty[:-1], clean, atol=1e-5)
    assert dirty[:-1].min() <= dirty[-1] <= dirty[:-1].max()


@pytest.mark.parametrize("wild", [1e12, -1e12])
def test_a_wild_cell_beside_a_rare_flag(wild):
    flags = [0] * 48 + [1, 1]
    assert_array_equal(encode(frame([*flags, wild]))[:-1, 0], flags)


def test_a_frequent_sentinel_is_missing():
    x = 50 + 10 * normal()
    assert_array_equal(encode(frame([*x, *[-9999] * 20])), encode(frame([*x, *[np.nan] * 20])))


@pytest.mark.parametrize("n", [50, 1000])
def test_honest_tails_stay_linear(n):
    rng = np.random.default_rng(1)
    X = np.hstack([rng.lognormal(size=(n, 20)), rng.exponential(size=(n, 20)) * (rng.random((n, 20)) < 0.05)])
    X = X[:, [len(np.unique(column)) > 2 for column in X.T]]
    assert_allclose(encode(X), (X - X.mean(axis=0)) / X.std(axis=0), atol=1e-4)


def test_new_values_extrapolate_up_to_a_bound():
    x = np.arange(101.0)
    out = TableEncoder().fit(frame(x)).transform(frame([300, 1e308, np.nan, -np.inf]))[:, 0]
    assert_allclose(out, [250 / x.std(), 50 / x.std() + 10, 0, 0], atol=1e-5)


def test_useless_columns_are_dropped_whatever_they_hold_later():
    X = pd.DataFrame({"same": 3.0, "empty": np.nan, "none": None, "word": "a", "rounding": [0.3, 0.1 + 0.2] * 3})
    assert_array_equal(encode(X), np.zeros((6, 1)))
    encoder = TableEncoder().fit(X.assign(x=[5, 7] * 3))
    assert_array_equal(encoder.transform(pd.DataFrame("text", [0], X.columns).assign(x=7)), [[1]])


@pytest.mark.parametrize("values", [["b", "a", None, "b", "a", None, "b", "z"], [True, False, None] * 3])
def test_labels_do_not_depend_on_their_type(values):
    forms = [frame(values, dtype) for dtype in (object, None, "string", "category")]
    forms += [pl.DataFrame({"c": values}), frame([v if v is None else f" {v} " for v in values])]
    forms += [pl.DataFrame({"c": values}).cast(pl.String).cast(pl.Categorical)]
    for fitted in forms:
        encoder = TableEncoder().fit(fitted)
        for other in forms:
            assert_array_equal(encoder.transform(other), encode(forms[0]))
        assert_array_equal(encoder.transform(frame([np.nan])), encode(forms[0])[[2]])
        assert not encoder.transform(frame(["unseen"])).any()


def test_numeric_labels_match_in_any_spelling():
    encoder = TableEncoder().fit(frame([1, 2, 3] * 2, "category"))
    for value in (2, 2.0, "2", " 2.0"):
        assert_array_equal(encoder.transform(frame([value])), [[0, 1, 0]])


def test_labels_that_look_the_same_are_the_same():
    X = frame(["café bar", "cafe\u0301 bar", "ｃａｆé\u00a0 bar", "Aa", "Aa", "AA", "AA"])
    assert names(X) == ["c=café bar", "c=AA", "c=Aa"]
    assert encode(X)[:3, 0].all()


def test_ordered_categories_keep_their_order():
    order, values = ["low", "mid", "high"], ["high", "low", "mid"] * 2
    out = encode(frame(values, pd.CategoricalDtype(order, ordered=True)))
    assert out[1, 0] < out[2, 0] < out[0, 0] and out.shape[1] == 4
    assert_array_equal(encode(pl.DataFrame({"c": pl.Series(values, dtype=pl.Enum(order))})), out)


def test_many_levels_get_a_code():
    X = frame([f"shop{i:02}" for i in range(50)] * 3 + ["once"])
    encoder = TableEncoder().fit(X)
    assert list(encoder.codes_) == [32] and list(encoder.sources_) == [0] * 33
    assert list(encoder.transform(frame(["shop00", "shop49", "once", "new"]))[:, 32]) == [1, 50, 0, 0]
    assert encode(pd.DataFrame(dict.fromkeys(range(60), X["c"]))).shape[1] <= 400


@pytest.mark.parametrize("pattern", ["secret{}", "{} Secret Street", "secret-{}@example.org", "2024-{:05}-secret"])
@pytest.mark.parametrize("dtype", [object, "category", pd.CategoricalDtype(ordered=True)])
def test_identifiers_yield_nothing_and_are_not_stored(pattern, dtype):
    X = frame([pattern.format(i) for i in [*range(200), 0, 1]], dtype).assign(x=normal(202))
    encoder = TableEncoder().fit(X)
    assert list(encoder.sources_) == [1] and b"ecret" not in pickle.dumps(encoder)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([" 12", "n/a", "?", "-", "1e3", "#DIV/0!"], [12, np.nan, np.nan, np.nan, 1000, np.nan]),
        (["1,5", "2", "1.234,5", "−0,25"], [1.5, 2, 1234.5, -0.25]),
        (["1,234", "1,234,567", "12,34,567"], [1234, 1234567, 1234567]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1\u00a0234", "1'000", "5"], [1234, 1000, 5]),
        (["$1,200", "-$5", "($7)", "3"], [1200, -5, -7, 3]),
        (["12,50 €", "3,00 €"], [12.5, 3]),
        (["12%", "7.5 %", "0"], [12, 7.5, 0]),
        (["12 kg", "7.5 kg"], [12, 7.5]),
        (["1,5", 2.25, Decimal("0.125")], [1.5, 2.25, 0.125]),
        (["0 days 01:00:00", "1 day, 0:00:30", "02:30", "1:00 PM"], [3600, 86430, 9000, 46800]),
        ([timedelta(hours=1), None, timedelta(days=-1)], [3600, np.nan, -86400]),
    ],
)
def test_numbers_in_text(cells, expected):
    assert_array_equal(read(cells), expected)


@pytest.mark.parametrize(
    ("cells", "culprit"),
    [
        (["1,234", "950"], "1,234"),
        (["1.234 €", "950 €"], "1.234 €"),
        (["1.5", "2,5", "3.5"], "2,5"),
        (["950", "800", "1.2k"], "1.2k"),
        (["$5", "$6", "€7"], "€7"),
        ([*map(str, range(1000)), "oops"], "oops"),
        (["01/02/2024", "03/04/2024"] * 9, "01/02/2024"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "01/15/2024"),
        (["2024-01-01", "2024-01-02", "2024-02-31"], "2024-02-31"),
        (["1 mars 2024", "2 avril 2024", "3 mars 2024"], "2 avril 2024"),
    ],
)
def test_doubtful_text_is_refused(cells, culprit):
    with pytest.raises(ValueError, match="Column 'c'.*Convert") as error:
        encode(frame(cells))
    assert repr(culprit) in str(error.value)


@pytest.mark.parametrize("cells", [["1", "2", "3+"], ["10-19", "20-29"], ["1.2.3", "1.2.4"], ["1st", "2nd"]])
def test_labels_that_resemble_numbers(cells):
    assert names(frame(cells * 5)) == [f"c={cell}" for cell in cells]


def test_the_training_reading_is_kept():
    encoder = TableEncoder().fit(frame(["1,5", "2,5", "0,25"]))
    assert_array_equal(encoder.transform(frame(["1,234"])), encoder.transform(frame([1.234])))
    for cell in ("many", "1,234", pd.Timestamp("2024")):
        with pytest.raises(ValueError, match="Column 'c' held numbers"):
            TableEncoder().fit(frame([1, 2, 3])).transform(frame([cell]))


def test_dates_in_any_form():
    days = pd.Series(pd.date_range("2023-01-01", periods=400)).mask(lambda s: s.index == 5)
    forms = [frame(days.dt.as_unit(unit)) for unit in ("s", "ns")]
    forms += [frame(days.dt.date), frame(days.dt.to_period("D")), frame(days.dt.tz_localize("Asia/Tokyo"))]
    layouts = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%B %d, %Y", "%d-%b-%y", "%d%b%Y"]
    forms += [frame(days.dt.strftime(layout)) for layout in [*layouts, "%a, %d %b %Y %I:%M %p"]]
    forms += [frame(days.dt.strftime("%Y-%m-%d"), "category")]
    forms += [pl.DataFrame({"c": [None if pd.isna(day) else day.date() for day in days]})]
    expected = encode(frame(days))
    assert expected.shape[1] == 11  # trend, missing, seven weekdays, two for the season
    for form in forms:
        encoder = TableEncoder().fit(form)
        for other in (form, frame(days), frame(days.dt.strftime("%Y-%m-%d"))):
            assert_array_equal(encoder.transform(other), expected)
        assert_array_equal(encoder.transform(frame([np.nan])), expected[[5]])


def test_an_instant_is_the_same_in_every_zone():
    hours = pd.Series(pd.date_range("2024-03-30", periods=60, freq="h", tz="Europe/Paris"))
    utc = hours.dt.tz_convert("UTC")
    polars = pl.DataFrame({"c": [hour.to_pydatetime() for hour in utc]})
    for fitted in (frame(hours), frame(hours.astype(str))):
        encoder = TableEncoder().fit(fitted)
        for other in (frame(utc), frame(utc.astype(str)), polars):
            assert_array_equal(encoder.transform(other), encoder.transform(fitted))
    assert names(frame(hours)) == ["c", "c time sin", "c time cos"]


def test_months_quarters_and_far_dates():
    months = pd.period_range("2020-01", periods=36, freq="M")
    assert names(frame(months)) == ["c", "c season sin", "c season cos"]
    for periods in (months, months.asfreq("Q")):
        assert_array_equal(encode(frame(periods.astype(str))), encode(frame(periods)))
    days = [date(2024, 1, day) for day in range(1, 29)]
    assert_array_equal(encode(frame([*days, date(9999, 12, 31)]))[:-1], encode(frame(days)))


def test_polars_decimals_and_durations():
    columns = {"d": [Decimal("1.5"), None, Decimal("4"), Decimal("2")], "t": [timedelta(i) for i in (1, 2, 5)] + [None]}
    expected = encode(np.array([[1.5, 1], [np.nan, 2], [4, 5], [2, np.nan]]))
    assert_allclose(encode(pl.DataFrame(columns)), expected, atol=1e-6)


@pytest.mark.parametrize("labels", [["a", "b", "c"], [2, 0, 1], ["a", 1, (2, 3)]])
def test_columns_are_matched_by_label(labels):
    X = pd.DataFrame(normal(30).reshape(10, 3), columns=labels)
    encoder = TableEncoder().fit(X)
    assert encoder.columns_ == labels and hasattr(encoder, "feature_names_in_") == (labels[1] == "b")
    assert_array_equal(encoder.transform(X.iloc[:, ::-1].assign(extra="x")), encoder.transform(X.to_numpy()))
    with pytest.raises(ValueError, match=rf"Model was fitted on: \[{labels[0]!r}\]"):
        encoder.align(X.iloc[:, 1:], owner="Model")
    with pytest.raises(ValueError, match="X has 2 features, but Model is expecting 3"):
        encoder.align(np.ones((1, 2)), owner="Model")


def test_rows_are_independent_and_survive_pickling():
    X = frame(["a", "b", None] * 4).assign(n=["1,5", "?", "2", "7"] * 3, d=pd.date_range("2024", periods=12))
    encoder = pickle.loads(pickle.dumps(TableEncoder().fit(X)))
    assert_array_equal(np.vstack([encoder.transform(X.iloc[[row]]) for row in range(12)]), encode(X))
    with pytest.raises(NotFittedError):
        TableEncoder().transform(X)


@pytest.mark.parametrize("wild", [1e12, -1e7])
def test_an_absurd_training_cell_becomes_the_median_not_the_extreme(wild):
    X = np.append(np.linspace(0, 1, 101), wild)[:, None]
    encoded = TableEncoder().fit_transform(X)[:, 0]
    assert encoded[-1] == pytest.approx(encoded[50], abs=0.05)


def test_a_stray_spelling_joins_its_level_unless_two_could_be_meant():
    encoder = TableEncoder().fit(pd.DataFrame({"label": ["North", "AA", "Aa"] * 5}))
    north, upper, stopped, unclear = encoder.transform(pd.DataFrame({"label": ["North", "NORTH", "north.", "aa"]}))
    assert north.any() and (north == upper).all() and (north == stopped).all() and not unclear.any()
