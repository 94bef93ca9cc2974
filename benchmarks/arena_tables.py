"""TabArena's tables, its measure of error, and the fitted models that the three benchmarks on them share.

The folder holds tables.csv, and NAME.csv.gz with the column `fold` first and the target last. Fold 0 is the test set.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from harness import OUTPUT, resume, rmse
from peers import catboost
from sklearn.metrics import log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from balancing_nb import BalancingClassifier, BalancingRegressor


class Split(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray
    classes: bool


def load(folder: Path, table: str) -> Split:
    X = pd.read_csv(folder / f"{table}.csv.gz")
    classes = pd.read_csv(folder / "tables.csv", index_col="name").task[table] != "regression"
    test, y = (X.pop("fold") == 0).to_numpy(), X.pop(X.columns[-1]).to_numpy(str if classes else float)
    return Split(X[~test], y[~test], X[test], y[test], classes)


def arena_error(model: Any, split: Split) -> float:
    """RMSE for amounts, one less the area under the ROC curve for two classes, and log loss for more."""
    if not split.classes:
        return rmse(model.predict(split.X_test), split.y_test)
    probabilities = model.predict_proba(split.X_test)
    if len(model.classes_) == 2:
        return 1 - roc_auc_score(split.y_test, probabilities[:, 1])
    return log_loss(split.y_test, probabilities, labels=model.classes_)


def fitted(folder: Path, table: str, peer: bool, time_limit: float | None = None) -> tuple[Any, float]:
    """CatBoost or our model, and the seconds of its fit. One without a time limit is kept for the next benchmark."""
    kept = OUTPUT / "models" / f"{table}, {'CatBoost' if peer else 'default'}.joblib"
    if kept.exists() and time_limit is None:
        return joblib.load(kept)
    split = load(folder, table)
    ours = (BalancingClassifier if split.classes else BalancingRegressor)(random_state=0, time_limit=time_limit)
    model, start = catboost(split.X, 0, split.classes * len(np.unique(split.y))) if peer else ours, time.perf_counter()
    result = model.fit(split.X, split.y), time.perf_counter() - start
    if time_limit is None:
        kept.parent.mkdir(parents=True, exist_ok=True)
        joblib.dump(result, kept)
    return result


def run(name: str, about: str, tasks: list[str], methods: list[str], measure: Callable[..., dict[str, Any]]) -> None:
    """Read the command line, and call `measure(folder, out, table, method)` on one thread for each job that is left."""
    parser = argparse.ArgumentParser(description=about, epilog=__doc__.partition("\n\n")[2])
    parser.add_argument("--data", type=Path, required=True, help="the folder of tables")
    parser.add_argument("--out", type=Path, default=OUTPUT / f"{name}.jsonl", help="the results file")
    parser.add_argument("--methods", nargs="+", choices=methods, default=methods)
    args = parser.parse_args()
    tables = pd.read_csv(args.data / "tables.csv")
    names = tables.name[tables.task.isin(tasks)]
    jobs = [{"table": table, "method": method} for table in names for method in args.methods]
    with threadpool_limits(1):
        resume(args.out, jobs, lambda **job: measure(args.data, args.out, **job))
