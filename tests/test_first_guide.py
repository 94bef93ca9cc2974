"""The first guide, followed with other people's files."""

from pathlib import Path

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from tools.notebooks import read

UNUSED = {"new_file": None, "leave_out": [], "group_by": None, "read_options": {}}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


def follow_guide(**settings):
    """Run the guide up to its exercises, with the one cell rewritten. Return its variables."""
    variables = {}
    for cell in read(Path("guides/01_your_table.ipynb")).cells:
        if "## Exercises" in cell.source:
            return variables
        if cell.source.startswith("data_file = "):
            variables |= UNUSED | settings
        elif cell.cell_type == "code":
            exec(cell.source, variables)


def test_a_new_file_gets_predictions_and_the_model_is_kept(frame):
    X, y = frame
    prices = 300_000 + 20_000 * y
    X.assign(price=prices, tax=prices / 100)[:120].to_csv("houses.csv", index=False)
    X[120:].iloc[:, ::-1].assign(agent="Ann").to_csv("for sale.csv", index=False)
    follow_guide(data_file="houses.csv", new_file="for sale.csv", target="price", leave_out=["tax"])

    written, truth = pd.read_csv("for sale_predictions.csv"), prices[120:].reset_index(drop=True)
    assert list(written) == ["price_predicted", "price_lower", "price_upper", "noise", "town", "size", "agent"]
    assert (written["price_predicted"] - truth).abs().mean() < truth.std() / 4
    assert truth.between(written["price_lower"], written["price_upper"]).mean() > 0.7
    assert np.allclose(joblib.load("houses.joblib").predict(X[120:]), written["price_predicted"])


def test_groups_stay_whole_and_blank_targets_are_filled_in(frame):
    X, y = frame
    patients = pd.Series([f"P{row // 5}" for row in range(150)]).mask(X.index < 3)
    table = X.assign(patient=patients, dose=(y / 1000).mask(X.index % 50 == 7))
    table.to_csv("visits.csv", index=False, sep=";", decimal=",")
    options = {"sep": ";", "decimal": ","}
    guide = follow_guide(data_file="visits.csv", target="dose", group_by="patient", read_options=options)

    assert not set(guide["X_train"]["patient"].dropna()) & set(guide["X_test"]["patient"])
    written = pd.read_csv("visits_predictions.csv")
    assert len(written) == 150 and written["dose"].isna().sum() == 3
    assert (written["dose_predicted"] - y / 1000).abs().max() < y.std() / 1000


def test_a_dozen_rows_and_one_input_are_enough():
    pd.DataFrame({"x": range(12), "y": np.arange(12) ** 2}).to_csv("tiny.csv", index=False)
    follow_guide(data_file="tiny.csv", target="y")
    written = pd.read_csv("tiny_predictions.csv")
    assert len(written) == 12 and (written["y_lower"] < written["y_upper"]).all()


def test_a_setting_left_from_the_bakeries_is_named(frame):
    frame[0].to_csv("table.csv", index=False)
    with pytest.raises(ValueError, match=r"no column \{'date'\}. Its columns are \['size'"):
        follow_guide(data_file="table.csv", target="size", group_by="date")
