"""The defaults on the standard splits of the nine UCI sets, at full size. Run again to resume.

The folder holds NAME.csv, target last, and splits/NAME.npz, whose array `test` has each split's test rows.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
from harness import OUTPUT, read_table, resume, rmse
from scipy.stats import norm

from balancing_nb import BalancingRegressor


def test_rows(folder: Path, table: str) -> np.ndarray:
    return np.load(folder / "splits" / f"{table}.npz")["test"]


def measure(folder: Path, table: str, split: int) -> dict[str, float]:
    X, y = read_table(folder / f"{table}.csv")
    test = np.isin(np.arange(len(y)), test_rows(folder, table)[split])
    start = time.perf_counter()
    model = BalancingRegressor(random_state=split).fit(X[~test], y[~test])
    seconds, (mean, std) = time.perf_counter() - start, model.predict(X[test], return_std=True)
    return {"seconds": seconds, "rmse": rmse(mean, y[test]), "nll": -norm.logpdf(y[test], mean, std).mean()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of tables and splits")
    parser.add_argument("--out", type=Path, default=OUTPUT / "standard.jsonl", help="the results file")
    parser.add_argument("--splits", type=int, default=5, help="how many of each set's splits to run")
    args = parser.parse_args()
    tables = sorted(path.stem for path in (args.data / "splits").glob("*.npz"))
    jobs = [{"table": table, "split": split} for table in tables for split in range(args.splits)]
    resume(args.out, sorted(jobs, key=lambda job: job["split"]), partial(measure, args.data))
