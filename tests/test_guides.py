"""The guides to a table and to churn, followed with other people's files."""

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


def follow(guide, settings):
    """Run a guide up to its exercises, with the cell that opens with the first setting rewritten. Return its names."""
    variables = {}
    try:
        for cell in read(Path(f"guides/{guide}.ipynb")).cells:
            if "## Exercises" in cell.source:
                return variables
            if cell.source.startswith(f"{next(iter(settings))} = "):
                variables |= settings
            elif cell.cell_type == "code":
                exec(cell.source, variables)
    finally:
        variables["temporary"].cleanup()  # left to the garbage collector, it would warn in some later test


def follow_guide(data_file, **settings):
    return follow("01_your_table", {"data_file": data_file} | UNUSED | settings)


def follow_churn(leaves):
    costs = {"cost_of_a_call": 1, "gain_from_a_leaver": 4}
    return follow("09_churn", {"path": "gym.csv", "target": "stays", "leaves": leaves, "leave_out": ["why"]} | costs)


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


def test_the_list_of_calls_holds_the_customers_whose_outcome_is_blank(frame):
    X, y = frame
    stays = y > 0
    X.assign(stays=stays.astype(object).mask(X.index >= 120), why=stays).to_csv("gym.csv", index=False)
    follow_churn(leaves=False)

    written = pd.read_csv("gym_calls.csv")
    assert list(written) == [*X, "chance", "call", "open_case"] and written["chance"].is_monotonic_decreasing
    written, current = written.sort_values("size"), X[120:].sort_values("size")
    assert np.allclose(written["size"], current["size"])
    assert np.mean(written["call"].to_numpy() != stays[current.index]) > 0.8


def test_a_class_left_from_the_practice_file_is_named(frame):
    frame[0].assign(stays=["Yes", "No"] * 75, why="").to_csv("gym.csv", index=False)
    with pytest.raises(ValueError, match=r"No row has 'yes' for stays. Its classes are \['Yes', 'No'\]"):
        follow_churn(leaves="yes")
