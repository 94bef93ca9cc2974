"""The default, two time limits and CatBoost on TabArena's regression tables at full size. Run again to resume."""

import pickle
import time
from pathlib import Path

import pandas as pd
from arena_tables import fitted, load, run
from harness import interval_scores, rmse
from same_pool import same_pool_scores

METHODS = ["CatBoost", "default", "half CatBoost's time", "300 seconds"]


def measure(folder: Path, out: Path, table: str, method: str) -> dict[str, float]:
    split, limit = load(folder, table), 300.0 if method == "300 seconds" else None
    if method == "half CatBoost's time":
        limit = pd.read_json(out, lines=True).set_index(["table", "method"]).seconds[table, "CatBoost"] / 2
    (model, seconds), X, y = fitted(folder, table, method == "CatBoost", limit), split.X_test, split.y_test
    start = time.perf_counter()
    row = {"rows": len(split.y), "seconds": seconds, "rmse": rmse(model.predict(X), y)}
    row |= {"ms_a_row": 1000 * (time.perf_counter() - start) / len(y), "mb": len(pickle.dumps(model)) / 1e6}
    if method != "CatBoost":
        row |= {"limit": limit, "members": len(model.weights_), "oob_rmse": model.oob_rmse_}
        row |= interval_scores(*model.predict_interval(X), y)
    return row | same_pool_scores(model, X, y) if method == "default" else row


if __name__ == "__main__":
    run("arena", __doc__, ["regression"], METHODS, measure)
