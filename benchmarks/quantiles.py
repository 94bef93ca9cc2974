"""Quantiles and 90 % intervals against other packages', on every CSV file in a folder. Run again to resume."""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import OUTPUT, interval_scores, quarter_split, read_table, resume
from quantile_peers import QUANTILE_PEERS
from threadpoolctl import threadpool_limits

from balancing_nb import BalancingRegressor

LEVELS = np.arange(1, 20) / 20
SMALL = 1100  # a table with fewer rows gets three splits, since its test set is noisy


def balancing(X: pd.DataFrame, y: np.ndarray, X_new: pd.DataFrame, levels: np.ndarray, seed: int) -> np.ndarray:
    return BalancingRegressor(random_state=seed).fit(X, y).predict_quantiles(X_new, levels)


METHODS = {"balancing": balancing} | QUANTILE_PEERS


def measure(folder: Path, table: str, split: int, method: str) -> dict[str, float]:
    X_train, X_test, y_train, y_test = quarter_split(*read_table(folder / f"{table}.csv"), seed=split)
    with threadpool_limits(1):
        start = time.process_time()
        quantiles = METHODS[method](X_train, y_train, X_test, LEVELS, split)
    excess = y_test - quantiles
    pinball = np.maximum(LEVELS[:, None] * excess, (LEVELS[:, None] - 1) * excess).mean()
    return {"cpu_seconds": time.process_time() - start, "pinball": pinball} | interval_scores(
        *quantiles[[0, -1]], y_test
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of CSV files, target last")
    parser.add_argument("--out", type=Path, default=OUTPUT / "quantiles.jsonl", help="the results file")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    args = parser.parse_args()
    splits = {path.stem: 3 if len(read_table(path)[1]) < SMALL else 1 for path in sorted(args.data.glob("*.csv"))}
    jobs = [{"table": t, "split": s, "method": m} for t in splits for s in range(splits[t]) for m in args.methods]
    resume(args.out, jobs, partial(measure, args.data))
