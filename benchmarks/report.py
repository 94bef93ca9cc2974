"""Turn the results files into the tables that the benchmark pages and the README show."""

import json

import numpy as np
import pandas as pd
from harness import RESULTS

# Drawn by lot from the 14 tables outside the standard nine, before any tuning.
SET_ASIDE = ["abalone", "ames", "auto_mpg", "bike_daily", "california", "diamonds", "sacramento", "wage"]
ARENA_SET_ASIDE = [
    "Another-Dataset-on-used-Fiat-500",
    "Food_Delivery_Time",
    "healthcare_insurance_expenses",
    "miami_housing",
]
AUTOGLUON = "AutoGluon 1.4 best"
ON_A_GPU = ["AutoGluon 1.5 extreme", "ModernNCA, tuned", "RealMLP, tuned", "TabICLv2", "TabM, tuned", "TabPFN-3"]


def load(name: str) -> pd.DataFrame:
    return pd.read_json(RESULTS / f"{name}.jsonl", lines=True, precise_float=True)


def machine_of(name: str) -> str:
    facts = json.loads((RESULTS / f"{name}.machine.json").read_text())
    return "; ".join(f"{key} {', '.join(v) if isinstance(v, list) else v}" for key, v in facts.items())


def geometric_mean(values: pd.DataFrame | pd.Series) -> pd.Series | float:
    return np.exp(np.log(values).mean())


def by_table(results: pd.DataFrame, value: str) -> pd.DataFrame:
    """A row for each table and a column for each method: the mean of `value` over the splits."""
    return results.pivot_table(value, "table", "method")


def ratios(results: pd.DataFrame, value: str) -> pd.DataFrame:
    """Ours ÷ each peer, for each table."""
    means = by_table(results, value)
    return means.drop(columns="balancing").rdiv(means["balancing"], axis=0)


def overview(results: pd.DataFrame) -> pd.DataFrame:
    """A row for each peer: our RMSE and our fit time as a share of its own."""
    error, time = ratios(results, "rmse"), ratios(results, "seconds")
    columns = {
        "RMSE, geometric mean": geometric_mean(error),
        "median": error.median(),
        "worst": error.max(),
        "tables won": (error < 1).sum(),
        "fit time, geometric mean": geometric_mean(time),
    }
    return pd.DataFrame(columns).rename_axis("ours ÷")


def arena_results() -> pd.DataFrame:
    """Our run on TabArena's regression tables, and the benchmark's published results."""
    run, published = load("arena"), pd.read_csv(RESULTS / "arena_published.csv")
    run["method"] = ("ours, " + run.method).replace("ours, CatBoost", "CatBoost, same run")
    return pd.concat([run, published], ignore_index=True)


def arena_overview() -> pd.DataFrame:
    """A row for each method, the best first: its RMSE as a share of AutoGluon's, and its median time."""
    results = arena_results()
    error = by_table(results, "rmse").pipe(lambda table: table.div(table[AUTOGLUON], axis=0))
    columns = {
        "all 11": geometric_mean(error),
        "7 development": geometric_mean(error.drop(ARENA_SET_ASIDE)),
        "4 set aside": geometric_mean(error.loc[ARENA_SET_ASIDE]),
        "median seconds": by_table(results, "seconds").median(),
    }
    return pd.DataFrame(columns).sort_values("all 11").rename_axis(index=None)
