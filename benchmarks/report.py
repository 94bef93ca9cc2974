"""Turn the results files into the tables that the benchmark pages and the README show."""

import json
import re

import numpy as np
import pandas as pd
from harness import RESULTS

# Drawn by lot from the 14 tables outside the standard nine, before any tuning.
SET_ASIDE = ["abalone", "ames", "auto_mpg", "bike_daily", "california", "diamonds", "sacramento", "wage"]
ARENA_SET_ASIDE = [
    "anneal",
    "Another-Dataset-on-used-Fiat-500",
    "bank-marketing",
    "Bank_Customer_Churn",
    "coil2000_insurance_policies",
    "diabetes",
    "Food_Delivery_Time",
    "healthcare_insurance_expenses",
    "HR_Analytics_Job_Change_of_Data_Scientists",
    "jm1",
    "miami_housing",
    "qsar-biodeg",
    "students_dropout_and_academic_success",
]
AUTOGLUON = "AutoGluon 1.4 best"
ON_A_GPU = ["AutoGluon 1.5 extreme", "ModernNCA, tuned", "RealMLP, tuned", "TabICLv2", "TabM, tuned", "TabPFN-3"]


def load(name: str) -> pd.DataFrame:
    return pd.read_json(RESULTS / f"{name}.jsonl", lines=True, precise_float=True)


def machine_of(name: str, *peers: str) -> str:
    """The machine of a run, with the versions of our dependencies and of the `peers`."""
    facts = json.loads((RESULTS / f"{name}.machine.json").read_text())
    packages = ("python", "numpy", "scipy", "pandas", "scikit-learn", *peers)
    versions = ", ".join(f"{package} {facts[package]}" for package in packages)
    return f"{facts['processor']}, {facts['cores']} cores, {' and '.join(facts['blas kernel'])} BLAS kernel; {versions}"


def short_number(value: float) -> str:
    """A time, a size or a ratio of those, with no more digits than it deserves. A gap stays blank."""
    return "" if np.isnan(value) else f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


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
    return pd.DataFrame(columns).rename_axis(index=None, columns="ours ÷")


def beside_published(name: str) -> pd.DataFrame:
    run, published = load(name), pd.read_csv(RESULTS / f"{name}_published.csv")
    run["method"] = ("ours, " + run.method).replace("ours, CatBoost", "CatBoost, same run")
    return pd.concat([run, published], ignore_index=True)


def by_part(ratios: pd.DataFrame) -> dict[str, pd.Series]:
    """Geometric means over the TabArena tables in the index: all, the development ones, and those set aside."""
    aside = ratios.index.isin(ARENA_SET_ASIDE)
    parts = {
        f"all {len(ratios)}": ratios,
        f"{sum(~aside)} development": ratios[~aside],
        f"{sum(aside)} set aside": ratios[aside],
    }
    return {name: geometric_mean(part) for name, part in parts.items()}


def against_autogluon(results: pd.DataFrame, value: str) -> pd.DataFrame:
    """A row for each method, the best first: its error as a share of AutoGluon's, and its median time."""
    error = by_table(results, value).pipe(lambda table: table.div(table[AUTOGLUON], axis=0))
    summary = pd.DataFrame(by_part(error) | {"median seconds": by_table(results, "seconds").median()})
    return summary.sort_values(summary.columns[0]).rename_axis(index=None)


def arena_results() -> pd.DataFrame:
    """Our run on TabArena's regression tables, and the benchmark's published results."""
    return beside_published("arena")


def arena_overview() -> pd.DataFrame:
    return against_autogluon(arena_results(), "rmse")


def classes_results() -> pd.DataFrame:
    """Our run on TabArena's tables of classes, and the benchmark's published results."""
    return beside_published("classes")


def classes_overview() -> pd.DataFrame:
    return against_autogluon(classes_results(), "error")


def starred(table: str) -> str:
    """A small table's name, with a star if it was set aside."""
    return table + " *" * (table in SET_ASIDE)


def short_name(table: str) -> str:
    """The start of a TabArena table's name, with a star if it was set aside."""
    start = re.match(r"[A-Za-z0-9]+([-_][A-Za-z]+)?", table.removeprefix("Another-Dataset-on-used-"))
    return (start[0] if start else table) + " *" * (table in ARENA_SET_ASIDE)
