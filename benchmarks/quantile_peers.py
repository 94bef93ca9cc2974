"""Other packages' quantiles and forecasts, at their defaults, on one thread."""

from typing import Any

import numpy as np
import pandas as pd
from peers import catboost, one_hot
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline


def multi_quantile(X: pd.DataFrame, y: np.ndarray, X_new: pd.DataFrame, levels: np.ndarray, seed: int) -> np.ndarray:
    model = catboost(X, seed)
    model[-1].set_params(loss_function="MultiQuantile:alpha=" + ",".join(f"{level:g}" for level in levels))
    return np.sort(model.fit(X, y).predict(X_new).T, axis=0)  # sorting mends the quantiles that cross


def numeric(X: pd.DataFrame, X_new: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    encoder = make_pipeline(one_hot(X), SimpleImputer(strategy="median", add_indicator=True))
    return encoder.fit_transform(X), encoder.transform(X_new)


def quantile_forest(X: pd.DataFrame, y: np.ndarray, X_new: pd.DataFrame, levels: np.ndarray, seed: int) -> np.ndarray:
    from quantile_forest import RandomForestQuantileRegressor

    train, new = numeric(X, X_new)
    return RandomForestQuantileRegressor(random_state=seed).fit(train, y).predict(new, quantiles=levels.tolist()).T


def ngboost(X: pd.DataFrame, y: np.ndarray, X_new: pd.DataFrame, levels: np.ndarray, seed: int) -> np.ndarray:
    from ngboost import NGBRegressor

    train, new = numeric(X, X_new)
    return NGBRegressor(random_state=seed, verbose=False).fit(train, y).pred_dist(new).ppf(levels[:, None])


def exponential_smoothing(y: np.ndarray, period: int, steps: int) -> Any:
    """statsmodels' ETS, with the form of trend and season that has the lowest AICc: forecast, lower and upper."""
    from statsmodels.tsa.exponential_smoothing.ets import ETSModel

    trends = [(None, False), ("add", False), ("add", True)]
    forms = [(error, *trend, season) for error, season in [("add", "add"), ("mul", "mul")] for trend in trends]
    best = min((ETSModel(pd.Series(y), *form, period).fit(disp=False) for form in forms), key=lambda fit: fit.aicc)
    forecast = best.get_prediction(len(y), len(y) + steps - 1).summary_frame(alpha=0.1)
    return forecast[["mean", "pi_lower", "pi_upper"]].to_numpy().T


QUANTILE_PEERS = {"CatBoost MultiQuantile": multi_quantile, "quantile forest": quantile_forest, "NGBoost": ngboost}
