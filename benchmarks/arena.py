"""The default, two time limits and CatBoost on TabArena's regression tables at full size. Run again to resume.

The folder holds tables.csv, and NAME.csv.gz with the column `fold` first and the target last. Fold 0 is the test set.
"""

import argparse
import pickle
import time
from pathlib import Path

import pandas as pd
from harness import OUTPUT, interval_scores, read_table, resume, rmse
from peers import catboost
from same_pool import same_pool_scores
from threadpoolctl import threadpool_limits

from balancing_nb import BalancingRegressor

METHODS = ["CatBoost", "default", "half CatBoost's time", "300 seconds"]


def measure(folder: Path, out: Path, table: str, method: str) -> dict[str, float]:
    X, y = read_table(folder / f"{table}.csv.gz")
    test, limit = (X.pop("fold") == 0).to_numpy(), 300.0 if method == "300 seconds" else None
    if method == "half CatBoost's time":
        limit = pd.read_json(out, lines=True).set_index(["table", "method"]).seconds[table, "CatBoost"] / 2
    model = catboost(X, 0) if method == "CatBoost" else BalancingRegressor(random_state=0, time_limit=limit)
    with threadpool_limits(1):
        start = time.perf_counter()
        model.fit(X[~test], y[~test])
        fitted = time.perf_counter()
        row = {"rows": int((~test).sum()), "seconds": fitted - start, "rmse": rmse(model.predict(X[test]), y[test])}
        row |= {"ms_a_row": 1000 * (time.perf_counter() - fitted) / test.sum(), "mb": len(pickle.dumps(model)) / 1e6}
        if method != "CatBoost":
            row |= {"limit": limit, "members": len(model.weights_), "oob_rmse": model.oob_rmse_}
            row |= interval_scores(*model.predict_interval(X[test]), y[test])
        return row | same_pool_scores(model, X[test], y[test]) if method == "default" else row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of tables")
    parser.add_argument("--out", type=Path, default=OUTPUT / "arena.jsonl", help="the results file")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    args = parser.parse_args()
    tables = pd.read_csv(args.data / "tables.csv").query("task == 'regression'")
    jobs = [{"table": table, "method": method} for table in tables.name for method in args.methods]
    resume(args.out, jobs, lambda **job: measure(args.data, args.out, **job))
