"""Other packages' models at their defaults, on one thread, each given the table in the form it likes best.

Each function imports its package and returns an unfitted model, so that importing is never timed as fitting.
"""

import tempfile
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder


def text_columns(X: pd.DataFrame) -> list[str]:
    return list(X.select_dtypes(exclude=["number", "bool"]))


def with_text_filled(X: pd.DataFrame) -> pd.DataFrame:
    return X.fillna(dict.fromkeys(text_columns(X), "missing")).astype(dict.fromkeys(text_columns(X), object))


def with_categories(X: pd.DataFrame) -> pd.DataFrame:
    return X.astype(dict.fromkeys(text_columns(X), "category"))


MANY_TEXT_COLUMNS = 50  # with more, and several classes, CatBoost's default combinations of labels take very long


def catboost(X: pd.DataFrame, seed: int, n_classes: int = 0) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    model = (CatBoostClassifier if n_classes else CatBoostRegressor)(
        thread_count=1, random_seed=seed, verbose=0, allow_writing_files=False, cat_features=tuple(text_columns(X))
    )
    if n_classes > 2 and len(text_columns(X)) > MANY_TEXT_COLUMNS:
        model.set_params(one_hot_max_size=255)
    return make_pipeline(FunctionTransformer(with_text_filled), model)


def one_hot(X: pd.DataFrame) -> Any:
    flags = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer((flags, text_columns(X)), remainder="passthrough")


def random_forest(X: pd.DataFrame, seed: int) -> Any:
    return make_pipeline(one_hot(X), RandomForestRegressor(random_state=seed))


def histogram_boosting(X: pd.DataFrame, seed: int) -> Any:
    return make_pipeline(FunctionTransformer(with_categories), HistGradientBoostingRegressor(random_state=seed))


def realmlp(X: pd.DataFrame, seed: int) -> Any:
    import torch
    from pytabkit import RealMLP_TD_Regressor

    torch.set_num_threads(1)
    numbers = (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number"))  # it refuses NaN
    imputer = make_column_transformer(numbers, remainder="passthrough", verbose_feature_names_out=False)
    return make_pipeline(
        imputer.set_output(transform="pandas"),
        FunctionTransformer(lambda table: with_categories(with_text_filled(table))),
        RealMLP_TD_Regressor(device="cpu", n_threads=1, random_state=seed, verbosity=0),
    )


class AutoGluon:
    """Five-fold bagging within 30 seconds. AutoGluon seeds itself."""

    def __init__(self, X: pd.DataFrame, seed: int) -> None:
        from autogluon.tabular import TabularPredictor

        self.folder = tempfile.TemporaryDirectory()
        self.predictor = TabularPredictor("target", problem_type="regression", path=self.folder.name, verbosity=0)

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> "AutoGluon":
        one_fold_at_a_time = {"fold_fitting_strategy": "sequential_local"}
        self.predictor.fit(
            X.assign(target=y), num_bag_folds=5, time_limit=30, num_cpus=1, ag_args_ensemble=one_fold_at_a_time
        )
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.predictor.predict(X).to_numpy()


class Mapie:
    """Cross-conformal 90 % intervals around CatBoost, at MAPIE's defaults: five folds and the CV+ method."""

    def __init__(self, X: pd.DataFrame, seed: int) -> None:
        from mapie.regression import CrossConformalRegressor

        self.model = CrossConformalRegressor(catboost(X, seed), confidence_level=0.9, random_state=seed)

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> "Mapie":
        self.model.fit_conformalize(X, y)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.model.predict(X)

    def predict_interval(self, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        bounds = self.model.predict_interval(X)[1]
        return bounds[:, 0, 0], bounds[:, 1, 0]


PEERS = {
    "CatBoost": catboost,
    "random forest": random_forest,
    "histogram boosting": histogram_boosting,
    "RealMLP": realmlp,
    "AutoGluon": AutoGluon,
    "MAPIE": Mapie,
}
