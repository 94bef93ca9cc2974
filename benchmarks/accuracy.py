"""The defaults against other tabular models, on every CSV file in a folder (target last). Run again to resume."""

import argparse
import time
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from harness import OUTPUT, interval_scores, quarter_split, read_table, resume, rmse
from peers import PEERS
from report import overview
from threadpoolctl import threadpool_limits


def balancing(X: pd.DataFrame, seed: int) -> Any:
    from balancing_nb import BalancingRegressor  # AutoGluon's environment lacks it

    return BalancingRegressor(random_state=seed)


METHODS = {"balancing": balancing} | PEERS


def measure(folder: Path, table: str, split: int, method: str) -> dict[str, float]:
    X_train, X_test, y_train, y_test = quarter_split(*read_table(folder / f"{table}.csv"), seed=split)
    model = METHODS[method](X_train, split)
    with threadpool_limits(1):
        start, cpu_start = time.perf_counter(), time.process_time()
        model.fit(X_train, y_train)
        # Processor time well below the wall time would show that a fit had to share its core.
        scores = {"seconds": time.perf_counter() - start, "cpu_seconds": time.process_time() - cpu_start}
        scores["rmse"] = rmse(model.predict(X_test), y_test)
        if hasattr(model, "predict_interval"):
            scores |= interval_scores(*model.predict_interval(X_test), y_test)
        if method == "balancing":
            from same_pool import same_pool_scores

            scores |= same_pool_scores(model, X_test, y_test)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of CSV files")
    parser.add_argument("--out", type=Path, default=OUTPUT / "accuracy.jsonl", help="the results file")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--splits", type=int, default=3)
    args = parser.parse_args()
    tables = sorted(path.stem for path in args.data.glob("*.csv"))
    jobs = [{"table": t, "split": s, "method": m} for s in range(args.splits) for t in tables for m in args.methods]
    results = resume(args.out, jobs, partial(measure, args.data))
    if "balancing" in args.methods and len(args.methods) > 1:
        print(overview(results[results.table.isin(tables)]).round(3).to_string())


if __name__ == "__main__":
    main()
