"""The models whose saved files the tests keep, and the questions that they must go on answering alike.

`python tests/saved_models.py FILE` fits and saves the portable ones in today's format.
"""

import lzma
import pickle
import sys

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from balancing_nb import BalancingClassifier, BalancingRegressor, Network

ROW = np.arange(80)


def table():
    """Every sort of column, by formula, so that it never depends on a random generator."""
    X = pd.DataFrame(
        {
            "size": np.where(ROW % 11 == 0, np.nan, np.sin(ROW)),
            "price": [f"{value},5 €" for value in ROW * 7 % 31],
            "colour": np.array(["red", "green", "blue"])[ROW % 3],
            "shop": [f"shop {value}" for value in ROW % 40],
            "grade": pd.Categorical.from_codes(ROW // 2 % 3, ["low", "mid", "high"], ordered=True),
            "open": ROW % 4 == 0,
            "day": pd.date_range("2024-01-01", periods=len(ROW), freq="5D").strftime("%d/%m/%Y"),
            "moment": pd.date_range("2024-03-25", periods=len(ROW), freq="7h", tz="Europe/Paris")[ROW * 9 % 80],
            "wait": pd.to_timedelta(ROW % 7, "h"),
            "record": [f"R-{number}" for number in ROW],
        }
    )
    return X, 3 * np.sin(ROW) + ROW % 3 + np.cos(ROW**2)


def fit_arguments(name):
    weights, groups = np.where(ROW == 20, 0, 1.0 + ROW % 3), ROW // 4
    return (*table(), *{"default": (weights, groups), "networks": (), "own members": (weights,)}[name])


def fitted_models():
    pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), ["colour"])), Ridge())
    boosting = HistGradientBoostingRegressor(max_iter=10, min_samples_leaf=5, early_stopping=True)
    own = [pipeline, boosting, KNeighborsRegressor(3), Network((3, 2), "relu", bins=4)]
    models = {
        "default": BalancingRegressor(random_state=0),
        "networks": BalancingRegressor(Network(), 8, "balancing", random_state=0),
        "own members": BalancingRegressor(own, resampling=KFold(3, shuffle=True), random_state=0),
    }
    return {name: model.fit(*fit_arguments(name)) for name, model in models.items()}


def portable_models():
    """Those that hold nothing of another library, and so open under any versions."""

    (X, y), fitted = table(), fitted_models()
    classifier = BalancingClassifier(resampling=KFold(2, shuffle=True), random_state=0).fit(X, classes_of(y))
    classifier.set_params(resampling="auto")  # two folds gave every kind in a small file, but the splitter is foreign
    models = {"default": fitted["default"], "networks": fitted["networks"], "classifier": classifier}
    return models | {"distilled": fitted["default"].distil(X), "distilled classifier": classifier.distil(X)}


def classes_of(y):
    return np.array(["low", "middle", "high"])[np.digitize(y, [0, 2])]


def answers(model, X, y):
    new = X[:6].assign(size=0.25)
    if hasattr(model, "classes_"):
        found = {"proba": model.predict_proba(new), "gap": model.predict_proba(new.assign(size=np.nan))}
        found["sets"] = model.predict_set(new, [0.5, 0.9]).astype(int)
        if hasattr(model, "pool_"):
            found |= {"members": model.predict_members(new), "relevance": model.relevance(X, classes_of(y), 1)}
    elif not hasattr(model, "pool_"):
        found = {"std": model.predict(new, return_std=True), "prediction": model.predict_interval(new, [0.5, 0.9])}
    else:
        found = ensemble_answers(model, new, X, y)
    return {name: np.asarray(value).tolist() for name, value in found.items()}


def ensemble_answers(model, new, X, y):
    return {
        "predict": model.predict(new),
        "std": model.predict(new, return_std=True),
        "members": model.predict_members(new),
        "prediction": model.predict_interval(new, [0.5, 0.9]),
        "confidence": model.predict_interval(new, kind="confidence"),
        "bagged": model.rebalance(combiner="bagging").predict(new),
        "rebalanced": model.rebalance(X[:30], "balancing").predict(new),
        "summary": model.summary().drop(columns="kind"),
        "oob_rmse": model.oob_rmse_,
        "oob_prediction": model.oob_prediction_,
        "relevance": model.relevance(X, y, n_repeats=1),
    }


if __name__ == "__main__":
    saved = {name: (pickle.dumps(model), answers(model, *table())) for name, model in portable_models().items()}
    with lzma.open(sys.argv[1], "xb") as file:
        pickle.dump(saved, file)
