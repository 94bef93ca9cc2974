"""Tables in any container become a matrix. What is read from text is in test_reading.py."""

import io
import pickle
import pickletools
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from dateutil import tz
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from balancing_nb.inputs.encoder import TableEncoder
from balancing_nb.inputs.frames import as_table, check_not_misread, check_usable, take


def frame(values, dtype=None):
    return pd.DataFrame({"c": pd.Series(values, dtype=dtype)})


def encode(X):
    out = TableEncoder().fit_transform(X)
    assert out.dtype == np.float32 and out.flags.c_contiguous and np.isfinite(out).all()
    return out


def names(X):
    return list(TableEncoder().fit(X).get_feature_names_out())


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
        (pl.DataFrame({"c": [[1], [2], [3]]}), "'c' holds lists"),
        (pl.LazyFrame({"c": [1, 2]}), r"X\.collect\(\)"),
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
    assert abs(dirty[-1]) < abs(clean).max() + 7


@pytest.mark.parametrize("wild", [1e12, -1e12])
def test_a_wild_cell_beside_a_rare_flag(wild):
    flags = [0] * 48 + [1, 1]
    assert_array_equal(encode(frame([*flags, wild]))[:-1, 0], flags)


@pytest.mark.parametrize("n", [50, 1000])
def test_honest_tails_stay_linear(n):
    rng = np.random.default_rng(1)
    X = np.hstack([rng.lognormal(size=(n, 20)), rng.exponential(size=(n, 20)) * (rng.random((n, 20)) < 0.05)])
    X = X[:, [len(np.unique(column)) > 2 for column in X.T]]
    assert_allclose(encode(X), (X - X.mean(axis=0)) / X.std(axis=0), atol=1e-4)


def test_new_values_extrapolate_up_to_a_bound():
    x = np.arange(101.0)
    out = TableEncoder().fit(frame(x)).transform(frame([300, 1e308, np.nan, -np.inf]))[:, 0]
    assert_allclose(out[[0, 2, 3]], [250 / x.std(), 0, 0], atol=1e-5)
    assert 10 < out[1] - 50 / x.std() < 17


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
    for value in (2, 2.0, "2", " 2.0", "2.00"):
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


def test_dates_in_any_form():
    days = pd.Series(pd.date_range("2023-01-01", periods=400)).mask(lambda s: s.index == 5)
    forms = [frame(days.dt.as_unit(unit)) for unit in ("s", "ns")]
    forms += [frame(days.dt.date), frame(days.dt.to_period("D")), frame(days.dt.tz_localize("Asia/Tokyo"))]
    layouts = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%B %d, %Y", "%d-%b-%y", "%d%b%Y"]
    forms += [frame(days.dt.strftime(layout)) for layout in [*layouts, "%a, %d %b %Y %I:%M %p"]]
    forms += [frame(days.dt.strftime("%Y-%m-%d"), "category")]
    forms += [pl.DataFrame({"c": [None if pd.isna(day) else day.date() for day in days]})]
    expected = encode(frame(days))
    assert expected.shape[1] == 15  # trend, missing, seven weekdays, two for the season, four for the month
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
    waves = ["c", "c season sin", "c season cos"]
    assert names(frame(months[:23])) == waves
    assert names(frame(months[:24])) == waves + [f"c month {month}" for month in range(1, 13)]
    assert names(frame(months[:24:3])) == waves + [f"c month {month}" for month in (1, 4, 7, 10)]
    assert_array_equal(encode(frame(months))[:, -1], months.month == 12)
    for periods in (months, months.asfreq("Q")):
        assert_array_equal(encode(frame(periods.astype(str))), encode(frame(periods)))
    days = [date(2024, 1, day) for day in range(1, 29)]
    assert_array_equal(np.delete(encode(frame([*days, date(9999, 12, 31)]))[:-1], 1, axis=1), encode(frame(days)))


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


def test_a_stray_spelling_joins_its_level_unless_two_could_be_meant():
    encoder = TableEncoder().fit(pd.DataFrame({"label": ["North", "AA", "Aa"] * 5}))
    north, upper, stopped, unclear = encoder.transform(pd.DataFrame({"label": ["North", "NORTH", "north.", "aa"]}))
    assert north.any() and (north == upper).all() and (north == stopped).all() and not unclear.any()


@pytest.mark.parametrize("wild", [[-9999] * 3, [-9999] * 30, [-999] * 9 + [9999] * 9 + [1e9], [6000, 7500, 9000]])
@pytest.mark.parametrize("ordinary", [np.linspace(0, 30, 100), np.arange(100) % 5, np.arange(100) % 2])
def test_a_linear_model_absorbs_wild_cells(wild, ordinary):
    out = encode(frame([*ordinary, *wild]))
    assert_allclose(out[:100, 0], encode(frame(ordinary))[:, 0], atol=1e-6)
    line = LinearRegression().fit(out, [*ordinary, *[ordinary.mean()] * len(wild)])
    assert line.score(out[:100], ordinary) > 0.99


def test_every_value_keeps_its_order():
    encoder = TableEncoder().fit(frame([*range(50), 6000, 7500, 9000]))
    values = [-1e300, -1e9, -1000, 0, 49, 50, 998, 999, 6000, 7500, 9000, 1e9, 1e300]
    out = encoder.transform(frame(values))
    assert (np.diff(out[:, 0]) > 0).all() and (np.diff(out[:, 1]) >= 0).all()
    assert list(encoder.get_feature_names_out()) == ["c", "c far above"]


def mixed(n=400):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "x": np.where(np.arange(n) < 7, np.nan, normal(n)),
            "shop": ["once", None, None, *rng.choice(["a", "b"], n - 3)],
            "open": rng.random(n) < 0.5,
            "day": pd.date_range("2023-01-01", periods=n, tz="Europe/Paris"),
            "postcode": rng.choice(["01234", "20095", "80331"], n),
            "price": [f"Rs {price}" for price in rng.integers(10**5, 10**6, n)],
            "record": [f"R-{row}" for row in range(n)],
            "row": np.arange(n),
            "note": [" ".join(rng.choice(list("abcdefghijklmnopq"), 6)) for _ in range(n)],
            "same": 1.0,
        }
    )


def test_the_encoder_says_what_it_did_not_know():
    X = mixed()
    encoder = TableEncoder().fit(X)
    encoded = encoder.encode(X)
    assert_array_equal(encoded.matrix, encoder.transform(X))
    assert list(encoded.unknown.sum(axis=0)) == [7, 3] + [0] * 8
    assert encoded.beyond.dtype == np.float32 and not encoded.beyond.any()
    strange = {"x": None, "shop": "c", "open": None, "day": None, "postcode": "50667", "price": "ask", "note": "zz"}
    new = encoder.encode(X.iloc[[9]].assign(**strange, record="new", same=5))
    assert list(X.columns[new.unknown[0]]) == list(strange)
    assert_array_equal(encoder.transform(X.iloc[[9]].map(lambda _: None).assign(shop="c"))[0], encoder.blank_)
    far = encoder.encode(X.iloc[:3].assign(x=[X["x"].max() + 50 * X["x"].std(ddof=0), -1e308, np.inf])).beyond
    assert far[0, 0] == pytest.approx(50) and np.isfinite(far).all() and far[1, 0] > 1e30 and far[2, 0] == 0


def test_the_report_accounts_for_every_column():
    X = mixed()
    encoder = TableEncoder().fit(X)
    report = encoder.report()
    assert list(report.index) == list(X.columns) and report["features"].sum() == len(encoder.sources_)
    assert list(report.index[report["left_out"] != ""]) == ["record", "same"]
    assert "identifier" in report.loc["record", "left_out"] and "words" in report.loc["note", "read_as"]
    assert list(X.columns[encoder.identifiers_]) == ["record", "row"]
    assert encoder.levels_[1] == {**X["shop"].value_counts().drop("once"), "": 2}


def test_a_clock_leads_back_to_the_date():
    X = mixed()
    encoder = TableEncoder().fit(X)
    (clock,), encoded = encoder.clocks_, encoder.encode(X.assign(day=X["day"].mask(X.index == 0)))
    days = (pd.Timestamp("2023-01-01") - pd.Timestamp("1970-01-01")).days + np.arange(len(X))
    assert clock.column == 3 and np.isnan(encoded.days[0, 0])
    assert_array_equal(encoded.days[1:, 0], days[1:])
    assert np.corrcoef(encoded.matrix[1:, clock.feature], days[1:])[0, 1] == pytest.approx(1)


def test_few_rows_and_many_are_read_alike():
    X = mixed().assign(
        month=pd.period_range("2000-01", periods=400, freq="M"),
        week=pd.period_range("2000-01", periods=400, freq="W"),
        wait=pd.to_timedelta(np.arange(400) * 77.5 - 900, "s"),
        count=pd.array([1, None, 3, 4] * 100),
        grade=pd.Categorical([3, 1, None, 2] * 100, ordered=True),
        single=normal(400).astype(np.float32),
    )
    encoder = TableEncoder().fit(X)
    for few, many in zip(encoder.encode(X[:20]), encoder.encode(X), strict=True):
        assert_array_equal(few, many[:20])


class Subclass(pl.DataFrame):
    pass


@pytest.mark.parametrize(
    "convert",
    [
        pa.Table.from_pandas,
        pa.RecordBatch.from_pandas,
        pl.from_pandas,
        lambda X: Subclass(pl.from_pandas(X)),
        lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    ],
)
def test_other_frames_are_matched_by_name(convert):
    X = mixed().assign(grade=pd.Categorical(["b", "a", None, "b"] * 100))
    assert_array_equal(TableEncoder().fit(X).transform(convert(X.iloc[:, ::-1])), encode(X))
    assert_array_equal(encode(convert(X)), encode(X))


def test_the_index_that_arrow_keeps_is_no_column():
    X = frame(normal()).iloc[[5, 3, 9, 1]]
    assert list(as_table(pa.Table.from_pandas(X)).columns) == ["c"]
    assert_array_equal(take(X, [1]), take(X.to_numpy(), [1]))


def test_a_dask_frame_is_told_to_compute():
    dask = pytest.importorskip("dask.dataframe")
    with pytest.raises(TypeError, match=r"X\.compute\(\)"):
        as_table(dask.from_pandas(frame(normal()), npartitions=2))


@pytest.mark.parametrize("zone", ["Europe/Paris", "UTC", "-03:30", tz.gettz("Asia/Tokyo"), tz.tzoffset(None, 3600)])
def test_the_state_needs_no_other_library(zone):
    X = mixed().assign(day=lambda X: X["day"].dt.tz_convert(zone), grade=pd.cut(normal(400), 3))
    X.columns = pd.Index([np.str_("x"), pd.Timestamp("2024"), ("a", np.int64(1)), np.nan, *X.columns[4:]], dtype=object)
    encoder = TableEncoder().fit(X)
    expected, saved = encoder.transform(X), pickle.dumps(encoder, protocol=3)
    imports = {name.split()[0].split(".")[0] for code, name, _ in pickletools.genops(saved) if code.name == "GLOBAL"}
    assert imports <= {"balancing_nb", "numpy", "builtins"} and b"once" not in saved
    X["record"], X[X.columns[3]] = "other", X.iloc[:, 3].dt.tz_convert("America/Lima")
    assert_array_equal(pickle.loads(saved).transform(X.iloc[:, ::-1]), expected)


@pytest.mark.parametrize(
    ("header", "line", "hint"),
    [
        ("a;b;c", "{0};x;{0}", "sep=';'"),
        ("a;b;c", "{0},5;x;{0},25", "sep=';'"),
        ("a\tb", "{0}\tx", r"sep='\\t'"),
        ("a|b|c", "{0}|x|2", r"sep='\|'"),
        ("Sales,,\na,b,c", "{0},x,2", "skiprows"),
        ("Sales,,\n,,\nby month,,\na,b,c", "{0},x,2", "skiprows"),
        ("Sales\na,b,c", "{0},x,2", "skiprows"),
        ("Sales\na,b", "{0},2", "skiprows"),
        ("sep=,\na,b,c,d", "{0},x,2,3", "skiprows"),
    ],
)
def test_a_misread_file_is_named(header, line, hint):
    with pytest.raises(ValueError, match=hint):
        check_not_misread(pd.read_csv(io.StringIO("\n".join([header, *map(line.format, range(30))]))))


def test_a_well_read_file_passes():
    tags, cities = ["a;b", "c", "a;b;d"] * 9, ["Reno, NV", "Waco, TX"] * 9
    tables = [mixed(), mixed().to_numpy(), frame(tags), pd.DataFrame({"city, state": cities})]
    tables += [pd.DataFrame({"Unnamed: 0": range(27), "tags; all": tags}), frame(normal(3)).set_axis(list("abc"))]
    assert [check_not_misread(table) for table in tables] == [None] * len(tables)


def test_identifiers_alone_are_refused_but_a_constant_table_is_not():
    keys, constant = frame([f"R-{row}" for row in range(50)]).assign(x=1), frame(["a"] * 50).assign(x=1)
    with pytest.raises(ValueError, match=r"no usable column.*\['c'\]"):
        check_usable(keys, encode(keys))
    assert check_usable(constant, encode(constant)) is None
