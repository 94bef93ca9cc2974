"""What every benchmark needs: tables, splits, a results file that survives an interrupt, and the machine's name."""

import json
import os
import platform
import re
from collections.abc import Callable, Iterable
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_info

RESULTS = Path(__file__).parent / "results"  # the committed figures
OUTPUT = Path(__file__).parents[1] / "_benchmarks"  # where a new run goes; git ignores it
PACKAGES = {"numpy", "scipy", "scikit-learn", "pandas", "catboost", "pytabkit", "autogluon.tabular", "mapie", "jax"}
PACKAGES |= {"ngboost", "quantile-forest", "statsmodels"}

Split = tuple[pd.DataFrame, pd.DataFrame, np.ndarray, np.ndarray]


def read_table(path: Path) -> tuple[pd.DataFrame, np.ndarray]:
    table = pd.read_csv(path)
    return table.iloc[:, :-1], table.iloc[:, -1].to_numpy(float)


def quarter_split(X: pd.DataFrame, y: np.ndarray, seed: int, max_rows: int = 3000) -> Split:
    """Hold out a random quarter, and train on at most `max_rows` of the rest."""
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=seed)
    return X_train[:max_rows], X_test, y_train[:max_rows], y_test


def rmse(prediction: np.ndarray, y: np.ndarray) -> float:
    return float(np.sqrt(np.mean((prediction - y) ** 2)))


def interval_scores(lower: np.ndarray, upper: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """For 90 % intervals: the coverage, each side's misses, and the width plus a fine for each miss."""
    miss = np.maximum(lower - y, 0) + np.maximum(y - upper, 0)
    shares = {"coverage": np.mean(miss == 0), "below": np.mean(y < lower), "above": np.mean(y > upper)}
    return shares | {"interval_score": np.mean(upper - lower + 2 / (1 - 0.9) * miss)}


def resume(path: Path, jobs: Iterable[dict[str, Any]], measure: Callable[..., dict[str, Any]]) -> pd.DataFrame:
    """Measure each job that `path` does not hold yet, appending a line of JSON as soon as it ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    done = [json.loads(line) for line in path.read_text().splitlines()]
    for job in jobs:
        if not any(job.items() <= row.items() for row in done):
            row = job | {name: rounded(value) for name, value in measure(**job).items()}
            with path.open("a") as file:
                file.write(json.dumps(row) + "\n")
            print(row, flush=True)
    path.with_suffix(".machine.json").write_text(json.dumps(machine(), indent=1) + "\n")
    return pd.read_json(path, lines=True)


def rounded(value: Any) -> Any:
    return float(f"{value:.6g}") if isinstance(value, float | np.floating) else value


def machine() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    return {
        "processor": names[0] if names else platform.processor(),
        "cores": os.cpu_count(),
        "blas kernel": sorted({pool["architecture"] for pool in threadpool_info() if pool.get("architecture")}),
        "python": platform.python_version(),
    } | dict(sorted((d.name, d.version) for d in distributions() if d.name in PACKAGES))
