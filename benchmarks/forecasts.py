"""Forecasts from the dates alone on a file of series, and the bakery stores' next 100 days. Run again to resume.

The file has the columns series, date and value, for monthly or quarterly series.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import OUTPUT, interval_scores, resume, rmse
from quantile_peers import exponential_smoothing

from balancing_nb import BalancingRegressor, datasets

STORE_DAYS = pd.Timedelta(days=100)


def scores(forecast: np.ndarray, lower: np.ndarray, upper: np.ndarray, y: np.ndarray) -> dict[str, float]:
    return {"rmse": rmse(forecast, y)} | interval_scores(lower, upper, y)


def balancing(X: pd.DataFrame, y: np.ndarray, past: np.ndarray) -> dict[str, float]:
    model = BalancingRegressor(random_state=0).fit(X[past], y[past])
    promised = {"oob_rmse": model.oob_rmse_, "forward_rmse": model.forward_rmse_}
    return scores(model.predict(X[~past]), *model.predict_interval(X[~past]), y[~past]) | promised


def last_year(y: np.ndarray, period: int, steps: int) -> np.ndarray:
    """Repeat the last year, with the Gaussian 90 % interval of a random walk from year to year."""
    forecast = np.resize(y[-period:], steps)
    half = 1.645 * rmse(y[period:], y[:-period]) * np.sqrt(1 + np.arange(steps) // period)
    return np.array([forecast, forecast - half, forecast + half])


def measure_series(all_series: pd.DataFrame, table: str, method: str) -> dict[str, float]:
    series = all_series[all_series["series"] == table]
    y, period = series["value"].to_numpy(), round(365 / series["date"].diff().median().days)
    past = np.arange(len(y)) < len(y) - 2 * period
    if method == "balancing":
        return balancing(series[["date"]], y, past)
    forecaster = {"last year": last_year, "ETS": exponential_smoothing}[method]
    return scores(*forecaster(y[past], period, 2 * period), y[~past])


def measure_stores(table: str, form: str, window: int) -> dict[str, float]:
    """`window` counts the stretches of 100 days back from the last, which is 0."""
    stores = datasets.load_stores()
    end = stores["date"].max() - window * STORE_DAYS
    stores = stores[stores["date"] <= end]
    X, y = stores.drop(columns="sales"), stores["sales"]
    if form == "with previous sales":
        X, y = datasets.store_inputs(stores, int(table))
        X = X.reset_index()
    return balancing(X, y.to_numpy(float), (X["date"] <= end - STORE_DAYS).to_numpy())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=Path, required=True, help="the CSV file of series")
    parser.add_argument("--out", type=Path, default=OUTPUT, help="the folder for the results")
    args = parser.parse_args()
    all_series = pd.read_csv(args.series, parse_dates=["date"])
    jobs = [{"table": t, "method": m} for t in all_series["series"].unique() for m in ("balancing", "ETS", "last year")]
    resume(args.out / "series.jsonl", jobs, partial(measure_series, all_series))
    names = datasets.load_stores()["store"].astype(str).unique()
    tables = [{"table": "all", "form": "panel"}, *({"table": name, "form": "with previous sales"} for name in names)]
    resume(args.out / "stores.jsonl", [job | {"window": w} for w in range(6) for job in tables], measure_stores)
