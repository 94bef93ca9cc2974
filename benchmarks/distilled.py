"""Distilled models beside their teachers and CatBoost, on all of TabArena's tables that we have."""

import pickle
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from arena_tables import arena_error, fitted, load, run
from harness import interval_scores

MANY_ROWS = 100_000


def seconds_of(predict: Callable[[pd.DataFrame], object], X: pd.DataFrame) -> float:
    """The best of three runs."""
    number = 100 if len(X) == 1 else 1
    return min(timeit.repeat(lambda: predict(X), number=number, repeat=3)) / number


def measure(folder: Path, out: Path, table: str, method: str) -> dict[str, float]:
    split, (teacher, fit_seconds), (peer, _) = (
        load(folder, table),
        fitted(folder, table, False),
        fitted(folder, table, True),
    )
    start, student = time.perf_counter(), teacher.distil(split.X)
    row = {"seconds": time.perf_counter() - start, "fit_seconds": fit_seconds, "fidelity": student.fidelity_}
    for name, model in {"student": student, "teacher": teacher, "peer": peer}.items():
        row |= {f"{name}_error": arena_error(model, split), f"{name}_mb": len(pickle.dumps(model)) / 1e6}
    if split.classes:
        row["coverage"] = student.predict_set(split.X_test)[split.y_test[:, None] == student.classes_].mean()
    else:
        row["coverage"] = interval_scores(*student.predict_interval(split.X_test), split.y_test)["coverage"]

    ask = "predict_proba" if split.classes else "predict"
    for size, X in {
        "one": split.X_test[:1],
        "many": split.X_test.sample(MANY_ROWS, replace=True, random_state=0),
    }.items():
        row[f"student_{size}"] = seconds_of(getattr(student, ask), X)
        row[f"peer_{size}"] = seconds_of(partial(getattr(peer[-1], ask), thread_count=1), peer[0].transform(X))
    return row | {"peer_one_with_filling": seconds_of(partial(getattr(peer, ask), thread_count=1), split.X_test[:1])}


if __name__ == "__main__":
    run("distilled", __doc__, ["binary", "multiclass", "regression"], ["distil"], measure)
