"""Shapley values, their plot, and what a fitted model shows."""

import re
from itertools import permutations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from saved_models import table
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from balancing_nb import BalancingClassifier, BalancingRegressor
from balancing_nb.plots import plot_explanation, plot_reliability

pytestmark = pytest.mark.filterwarnings("error")


def by_every_order(predict, row, background):
    parts, orders = pd.Series(0.0, background.columns), list(permutations(background))
    for order in orders:
        mixed = background
        for name in order:
            before, mixed = predict(mixed).mean(), mixed.assign(**{name: row[name]})
            parts[name] += (predict(mixed).mean() - before) / len(orders)
    return parts


def test_it_agrees_with_the_average_over_every_order(frame):
    X, y = frame[0].assign(day=pd.date_range("2024-01-01", periods=150)), frame[1] * frame[0]["noise"]
    pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), ["town"])), Ridge())
    model = BalancingRegressor([ExtraTreesRegressor(3), pipeline], 4, "bagging", random_state=0).fit(X, y)
    parts = model.explain(X[7:8], X[20:32])
    assert parts.index.tolist() == [7] and parts.columns.tolist() == ["baseline", *X]
    assert np.allclose(parts.iloc[0, 1:], by_every_order(model.predict, X.iloc[7], X[20:32]))


@pytest.mark.parametrize("n_predictions", [1, 300, 4000])
def test_parts_sum_to_the_prediction_on_every_sort_of_column(n_predictions):
    X, y = table()
    model = BalancingRegressor(ExtraTreesRegressor(3), 4, random_state=0).fit(X, y)
    parts = model.explain(X[:3], X.iloc[:, ::-1], n_predictions)
    assert np.allclose(parts.sum(axis=1), model.predict(X[:3]), rtol=0, atol=1e-12)
    assert np.allclose(parts["baseline"], model.predict(X).mean()) and np.allclose(parts["record"], 0, atol=1e-12)
    assert np.allclose(model.explain(X[2:3], X, n_predictions), parts[2:])


def test_other_frames_arrays_and_a_column_named_baseline(frame):
    X, y = frame[0].rename(columns={"noise": "baseline"}), frame[1]
    model = BalancingRegressor(Ridge(), 4, random_state=0).fit(X, y)
    parts = model.explain(X[:2], X)
    assert parts.columns.tolist() == ["baseline_", *X]
    assert np.allclose(model.explain(pl.DataFrame(X[:2].to_dict("list")), X.to_numpy()), parts)
    assert np.allclose(model.explain(X[:2].to_numpy(), X.astype({"town": "category"})), parts)
    with pytest.raises(ValueError, match="lacks columns"):
        model.explain(X, X[["size"]])
    for bad, message in (0, "whole number"), (10**12, "GB of memory"):
        with pytest.raises(ValueError, match=message):
            model.explain(X, X, bad)


def test_classes():
    X, y = load_iris(return_X_y=True)
    three, two = (BalancingClassifier(LogisticRegression(), 4, random_state=0).fit(X, each) for each in (y + 5, y > 1))
    rows = X[[0, 60, 120]]
    assert np.allclose(three.explain(rows, X).sum(axis=1), three.predict_proba(rows).max(axis=1))
    assert np.allclose(three.explain(rows, X, label=7).sum(axis=1), three.predict_proba(rows)[:, 2])
    assert np.allclose(two.explain(rows, X).sum(axis=1), two.predict_proba(rows)[:, 1])
    with pytest.raises(ValueError, match=r"label must be one of \[5, 6, 7\]"):
        three.explain(rows, X, label=0)
    with pytest.raises(ValueError, match="fitted classifier"):
        plot_reliability(BalancingClassifier())
    assert len(plot_reliability(three, X, y + 5, n_bins=2).containers[0][0].get_xdata()) == 2
    plt.close("all")


def test_text_stays_text(frame):
    X = frame[0].set_axis(["<b>x</b>", r"$\oops$", "_n"], axis=1)
    model = BalancingRegressor(Ridge(), 4, random_state=0).fit(X, frame[1])
    page = model._repr_mimebundle_()["text/html"]
    assert "&lt;b&gt;x" in page and "<b>" not in page and r"$\oops$" not in page and page == model._repr_html_()
    assert "<b>x</b>" in str(model)
    ax = plot_explanation(model.explain(X[5:6], X), X)
    ax.figure.canvas.draw()
    assert {label.get_text().partition(" = ")[0] for label in ax.get_yticklabels()} == set(X)
    with pytest.raises(ValueError, match="one row"):
        plot_explanation(model.explain(X[:2], X))
    plt.close("all")


def test_the_report_says_what_its_estimate_is_good_for():
    (X, y), model = table(), BalancingRegressor(Ridge(), 20, random_state=0)

    def shown(model):
        return " ".join(str(model).split())

    assert shown(model) == repr(model) and "BalancingRegressor" in model._repr_html_()
    assert f"RMSE {model.fit(X, y).oob_rmse_:.3g}, against RMSE {y.std():.3g} for guessing the mean" in shown(model)
    assert re.search(r"On later dates, expect RMSE .* Ridge 100 % .* left out record \(an identifier", shown(model))
    assert "rows of new groups" in shown(model.fit(X, y, groups=np.arange(80) // 4))
    assert "time series split" in shown(model.set_params(resampling=TimeSeriesSplit(3)).fit(X, y))
    classifier = BalancingClassifier(LogisticRegression(), 20, random_state=0).fit(X, X["open"])
    assert "log loss 0.562 for guessing" in shown(classifier) and "against 75.0% for the commonest" in shown(classifier)
