"""What is read from a column of text."""

import pickle
from datetime import time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from balancing_nb.inputs.encoder import TableEncoder
from balancing_nb.inputs.readers import Cells
from balancing_nb.inputs.readings import offer


def frame(values, dtype=None):
    return pd.DataFrame({"c": pd.Series(values, dtype=dtype)})


def fit(values, dtype=None):
    return TableEncoder().fit(frame(values, dtype))


def names(values):
    return list(fit(values).get_feature_names_out())


def read(values):
    column = pd.Series(values, name="c")
    return offer(column).reader.read(Cells(column))


def seconds(moments):
    return (pd.DatetimeIndex(moments) - pd.Timestamp("1970-01-01")).total_seconds()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([" 12", "n/a", "?", "-", "1e3", "#DIV/0!"], [12, nan, nan, nan, 1000, nan]),
        (["1,5", "2", "1.234,5", "−0,25"], [1.5, 2, 1234.5, -0.25]),
        (["1,234", "1,234,567", "12,34,567"], [1234, 1234567, 1234567]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1,234", "950"], [1234, 950]),
        (["1.234 €", "950 €"], [1234, 950]),
        (["1.5", "2,5", "3.5"], [1.5, 2.5, 3.5]),
        (["1\u00a0234", "1'000", "5"], [1234, 1000, 5]),
        (["$1,200", "-$5", "($7)", "3", "$-2", "4-"], [1200, -5, -7, 3, -2, -4]),
        (["$1,200", "$15", "$40"], [1200, 15, 40]),
        (["12,50 €", "3,00 €", "5,- €"], [12.5, 3, 5]),
        (["Rs. 1,25,000", "Rs.950", "Rs 2.5 Lakhs", "Rs 1 Cr"], [125000, 950, 250000, 1e7]),
        (["12%", "7.5 %", "0"], [12, 7.5, 0]),
        (["12 kg", "7.5 kg", "~8 KG", "approx. 9 kgs"], [12, 7.5, 8, 9]),
        (["950", "800", "1.2k", "3M", "2B"], [950, 800, 1200, 3e6, 2e9]),
        (["5 m", "7.5m"], [5, 7.5]),
        (["£1.5m", "£900k", "£2m"], [1.5e6, 9e5, 2e6]),
        (["7.5", "9", "12", "<5", "20+", "6*"], [7.5, 9, 12, 5, 20, 6]),
        (["10-20", "30 – 50", "5 to 7", "8", "-4 to 2"], [15, 40, 6, 8, -1]),
        (["$10k-$20k", "$50k - $70k", "$30k", "$20-30k", "$900k-1.1M"], [15e3, 60e3, 30e3, 25e3, 1e6]),
        (["7.5/10", "8/10", "6.1/10"], [7.5, 8, 6.1]),
        (["USD-5", "-USD 7", "USD 9"], [-5, -7, 9]),
        (["10 m2", "20 m²", "35m2"], [10, 20, 35]),
        (["5 kg", "6 kg", "7 kg", "8 lb", "ask"], [5, 6, 7, nan, nan]),
        (["1,5", 2.25, Decimal("0.125")], [1.5, 2.25, 0.125]),
        (["0 days 01:00:00", "1 day, 0:00:30", "02:30", "1:00 PM"], [3600, 86430, 9000, 46800]),
        (["59:59", "1:00:00", "7:05"], [3599, 3600, 425]),
        (["3:45", "4:10", "1:02:00"], [225, 250, 3720]),
        (["09:30", "14:00:15", "08:00:00"], [34200, 50415, 28800]),
        (["1h 30m", "45 min", "2 hours and 5 seconds", "PT1M30S"], [5400, 2700, 7205, 90]),
        ([time(1, 30), time(0, 0, 5)], [5400, 5]),
        ([timedelta(hours=1), None, timedelta(days=-1)], [3600, nan, -86400]),
    ],
)
def test_numbers_in_text(cells, expected):
    assert_array_equal(read(cells), expected)


@pytest.mark.parametrize(
    "pattern",
    ["Rs {}", "{:,} sq ft", "PLN {}", "R$ {:,}", "₺{}", "{} zł", "RM{}", "Ksh {}", "{} km/h", "{}円", "{} Square Feet"]
    + ["GH₵ {}", "Tk {}", "{} per month", "EUR{}", "price: {:,}", "${}/mo", "about {} miles", "{}.00 CHF", "Php {}"],
)
def test_any_unit_or_currency(pattern):
    amounts = np.random.default_rng(0).integers(400, 90000, 300)
    assert_array_equal(read([pattern.format(amount) for amount in amounts]), amounts)
    assert names([pattern.format(amount) for amount in amounts]) == ["c"]


@pytest.mark.parametrize(
    "pattern", ["R-{}", "owner {}", "k{}", "INV {}", "#{}", "{:06}", "id_{}", "555-{:04}", "id-{:x}z"]
)
def test_keys_count_for_nothing(pattern):
    encoder = fit([pattern.format(number) for number in range(500)])
    assert list(encoder.get_feature_names_out()) == ["c constant"] and encoder.identifiers_[0]


def test_a_linear_model_can_convert_mixed_units():
    area = np.random.default_rng(0).integers(400, 9000, 300)
    cells = [f"{a / 43560:.6f} acres" if row % 4 == 0 else f"{a:,} Sq. Ft." for row, a in enumerate(area)]
    out = np.column_stack([fit(cells).transform(frame(cells)), np.ones(300)])
    assert_allclose(out @ np.linalg.lstsq(out, area)[0], area, atol=1)


@pytest.mark.parametrize("odd", ["oops", "1,234", "1.2.3", "12%", "2024-01-01", "01/02/2024", "1e999", "3 or 4", "∞"])
@pytest.mark.parametrize("clean", [np.arange(200).astype(str), pd.date_range("2020", periods=200).astype(str)])
def test_an_odd_cell_refuses_nothing(clean, odd):
    X = frame([*clean, odd])
    for encoder in fit(X["c"]), fit(clean):
        assert np.corrcoef(encoder.transform(X)[:-1, 0], np.arange(200))[0, 1] > 0.999


def test_a_note_is_a_label_and_a_gap():
    encoder = fit([*map(str, range(200)), *["on request"] * 3, "just once"])
    assert list(encoder.get_feature_names_out()) == ["c", "c missing", "c with on request"]
    encoded = encoder.encode(frame(["On request", "many", "5"]))
    assert encoded.matrix[:, 1:].tolist() == [[1, 1], [1, 0], [0, 0]]
    assert encoded.unknown[:, 0].tolist() == [True, True, False] and b"once" not in pickle.dumps(encoder)


@pytest.mark.parametrize(
    ("cells", "culprit"),
    [
        (["1,234", "5", "17"], "1,234"),
        (["01/02/2024", "03/04/2024"] * 9, "01/02/2024"),
        (["13/01/2024", "01/15/2024", "01/02/2024"], "01/02/2024"),
    ],
)
def test_text_with_two_meanings_is_refused(cells, culprit):
    with pytest.raises(ValueError, match=f"Column 'c'.*{culprit}.*Convert"):
        fit(cells)
    assert fit(cells * 2, "category").report().loc["c", "read_as"].startswith("labels")


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "3+", "3"],
        ["10-19", "20-29", "15-14"],
        ["1.2.3", "1.2.4"],
        ["1.2.10", "1.3.11", "2.0.1", "2.1.0", "1.1.12"],
        ["1st", "2nd"],
        ["01", "1", "2A", "2B", "2"],
        [f"3.{minor}" for minor in range(1, 60)],
        [f"{code:05}" for code in range(0, 20000, 150)],
    ],
)
def test_codes_that_resemble_numbers_stay_distinct(cells):
    encoder = fit(cells * 5)
    assert encoder.levels_[0].keys() >= set(cells)
    assert len(np.unique(encoder.transform(frame(cells)), axis=0)) == len(cells)


@pytest.mark.parametrize(
    ("trained", "later"),
    [
        (["01", "02", "2A"], [1, 2]),
        (["01", "02", "2A"], ["1", "2"]),
        (["1.50", "2.25", "other"], [1.5, 2.25]),
        ([True, False], ["yes", "No"]),
        (["yes", "no"], [True, False]),
        (["Y", "N"], [1.0, 0.0]),
        ([1, 0], ["yes", "FALSE"]),
        (["12%", "30%", "45%"], [12, 30]),
        (["$1,200", "$15", "$7"], [1200, 15]),
        (["$1,200", "$15", "$7"], ["$1200", "15"]),
        ([1200, 15, 7], ["$1,200", "15"]),
        (["20240105", "20240220", "20240311"], [20240105, 20240220]),
    ],
)
def test_a_value_is_the_same_in_another_type(trained, later):
    encoder = fit(trained * 20)
    for copies in 1, 50:
        encoded = encoder.encode(frame(later * copies))
        assert_array_equal(encoded.matrix[:2], encoder.transform(frame(trained[:2])))
        assert not encoded.unknown.any()


@pytest.mark.parametrize(
    ("trained", "later"),
    [
        (["12%", "30%"], [0.12]),
        ([0.12, 0.3], ["12%"]),
        (["3.1", "3.10", "3.2"], [3.1]),
        (["male", "female"], [0, 1]),
        ([1, 2, 3], ["1,234"]),
        ([1, 2, 3], list("abcdef")),
        ([1, 2, 3], [pd.Timestamp("2024")]),
        (["5 kg", "6 kg"], [f"{pounds} lb" for pounds in range(9)]),
        (["2024-01-01", "2024-02-03"], [45000]),
        (["2024-01-01", "2024-02-03"], ["01/02/2024"]),
    ],
)
def test_a_change_of_type_that_loses_the_meaning_is_an_error(trained, later):
    encoder = fit(trained * 20)
    for copies in 1, 50:
        with pytest.raises(ValueError, match="Column 'c'"):
            encoder.transform(frame(later * copies))


def test_the_training_reading_is_kept():
    encoder = fit(["1,5", "2,5", "0,25"])
    assert_array_equal(encoder.transform(frame(["1,234"])), encoder.transform(frame([1.234])))


@pytest.mark.parametrize(
    "layout",
    [
        "%d/%m/%y",
        "%m/%d/%y",
        "%y-%m-%d",
        "%d.%m.%y",
        "%d %m %Y",
        "%Y.%m.%d",
        "%Y%m%d",
        "%d %B %Y",
        "%b %d, %y",
        "%d%b%y",
    ]
    + ["%A, %B %d, %Y", "%a %d/%m/%Y", "%Y-%b-%d", "%Y%m%dT%H%M%S", "%c", "%a %b %d %H:%M:%S EST %Y", "%H:%M %d/%m/%Y"]
    + [
        "%m/%d/%Y %I:%M:%S %p",
        "%d-%m-%Y %H:%M CET",
        "%B %d, %Y at %I:%M %p",
        "%G-W%V-%u",
        "%Y%m%d%H%M",
        "%Y年%m月%d日",
    ],
)
@pytest.mark.parametrize("start", ["1998-11-01", "2023-01-01"])
def test_dates_in_any_spelling(layout, start):
    days = pd.date_range(start, periods=150, freq="5D")
    assert_array_equal(read(days.strftime(layout)), seconds(days))
    assert_array_equal(read(days.strftime(layout).str.upper()), seconds(days))


@pytest.mark.parametrize("layout", ["%Y-%m", "%m/%Y", "%b %Y", "%b-%y", "%B %Y", "%Y %b", "%YM%m"])
def test_months_in_any_spelling(layout):
    months = pd.date_range("1995", periods=100, freq="MS")
    assert_array_equal(read(months.strftime(layout)), seconds(months))


def test_quarters_and_years_of_birth():
    assert_array_equal(read(["2024Q1", "Q2 2024", "3Q2024"]), seconds(["2024-01-01", "2024-04-01", "2024-07-01"]))
    born = pd.date_range("1935", "2006", freq="100D")
    assert_array_equal(read(born.strftime("%d/%m/%y")), seconds(born))


def test_an_offset_is_read_with_its_sign():
    assert np.ptp(read(["1 Jan 2024 12:00 GMT+0200", "1 Jan 2024 10:00 GMT", "2024-01-01T05:00-05:00"])) == 0


def test_the_days_of_the_month_are_steps():
    days = pd.date_range("2023", periods=500)
    encoder = fit(days)
    out = pd.DataFrame(encoder.transform(frame(days)), columns=encoder.get_feature_names_out())
    steps = out[["c first of month", "c 15th of month", "c last of month"]]
    assert_array_equal(steps.T, [days.day == 1, days.day == 15, days.is_month_end])


def test_a_rare_word_stands_out_among_thousands():
    rng = np.random.default_rng(0)
    words = np.array(["".join(letters) for letters in rng.choice(list("abcdefghijklmnop"), (3000, 6))])
    frequency = 1 / np.arange(1, 3001)
    notes = [" ".join(row) for row in rng.choice(words, (4000, 12), p=frequency / frequency.sum())]
    notes = [f"{note} Waterfront!" if row < 20 else note for row, note in enumerate([*notes, "a lone zebra"])]
    encoder = fit(notes)
    out, alone = encoder.transform(frame(notes)), encoder.transform(frame(["waterfront"]))[0]
    feature = alone.nonzero()[0][0]
    found = np.flatnonzero(out[:, feature] == alone[feature])
    assert feature in encoder.codes_ and len(found) >= 17 and found.max() < 20
    assert out.shape[1] <= 72 and b"zebra" not in pickle.dumps(encoder) and not encoder.identifiers_[0]


def test_rare_forms_of_a_word_share_its_pieces():
    forms = [f"{start}garden{end}" for start in ("", "roof", "back", "tea") for end in ("", "s", "er", "ers")]
    notes = [f"flat {row} with {word}" for row, word in enumerate(forms * 2 + ["lift"] * 50)]
    out = fit(notes).transform(frame(["gardening", "cellar"]))
    assert out[0].any() and not out[1].any()
