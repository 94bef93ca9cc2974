"""How fast the package trains, predicts and grows. Each job runs in a new process. Run again to resume."""

import argparse
import os
import pickle
import resource
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import OUTPUT, Split, quarter_split, resume, rmse
from joblib.externals.loky import get_reusable_executor
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.ensemble import BaggingRegressor, HistGradientBoostingRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from balancing_nb import (
    BalancingClassifier,
    BalancingRegressor,
    Network,
    Pool,
    balance,
    bootstrap_counts,
    datasets,
    simulate,
    smoothed,
)
from balancing_nb.bootstrap import fold_counts
from balancing_nb.learners.recipe import ramp_network
from balancing_nb.training import EPOCH_ROWS, choose_pace, train_networks


def timed(call: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The median wall time of `call`, and its result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds)), result


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def friedman(rows: int, columns: int = 20, seed: int = 0) -> Split:
    X, y = make_friedman1(rows + 5000, columns, noise=1.0, random_state=seed)
    return X[:rows], X[rows:], y[:rows], y[rows:]


def small_table(name: str, rows: int, seed: int = 0) -> Split:
    if name == "Friedman":
        return friedman(rows, 10, seed)
    if name == "stores":
        stores = datasets.load_stores()
        parts = [datasets.store_inputs(stores, store) for store in stores.store.unique()[: 1 + rows // 1000]]
        X, y = (np.concatenate(part) for part in zip(*parts, strict=True))
    else:
        X, y = map(np.asarray, {"Boston": datasets.load_boston, "diabetes": load_diabetes}[name](return_X_y=True))
    if name == "Boston":  # the paper's sizes
        train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [456])
        return X[train], X[test], y[train], y[test]
    return quarter_split(X, y, seed, max_rows=rows)


LBFGS = {"solver": "lbfgs", "max_iter": 100}


def bagged_mlp(members: int, **settings: Any) -> Any:
    bagging = BaggingRegressor(MLPRegressor(activation="tanh", **settings), members, random_state=0)
    return TransformedTargetRegressor(make_pipeline(StandardScaler(), bagging), transformer=StandardScaler())


def peak_gflops() -> float:
    A = np.ones((2000, 2000), dtype=np.float32)
    return 2 * 2000**3 / timed(lambda: A @ A.T.copy(), 3)[0] / 1e9


def flop_rate(network: Network, X: np.ndarray, y: np.ndarray, counts: np.ndarray) -> dict[str, float]:
    """The trainer's rate in its matrix products, beside this machine's on one large float32 product."""
    seconds, trained = timed(lambda: train_networks(network, X, y, counts, random_state=0), 3)
    passes = 2 if choose_pace(network, len(X)).batch_size is None else 3  # forward, gradient, validation
    flops = 2 * passes * np.isfinite(trained.curves).sum() * len(X) * network.n_weights(X.shape[1])
    return {"trainer_seconds": seconds, "gflops": flops / seconds / 1e9, "peak_gflops": peak_gflops()}


def training(table: str, rows: int, members: int, hidden: int) -> dict[str, float]:
    """A whole `fit` of ours, weights and intervals included, beside the peers' training alone."""
    if hasattr(os, "sched_setaffinity"):  # JAX has no setting for its threads
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    import jax_trainer

    X, X_test, y, y_test = small_table(table, rows)
    network, counts = Network(hidden), bootstrap_counts(members, len(y), random_state=0)
    seconds, model = timed(lambda: BalancingRegressor(network, members, random_state=0).fit(X, y), 5)
    row = {"seconds": seconds, "rmse": rmse(model.predict(X_test), y_test)} | flop_rate(network, X, y, counts)
    jax_trainer.jax.devices()
    row["jax_seconds"], predict = timed(lambda: jax_trainer.fit(network, X, y, counts))
    row["jax_compiled_seconds"] = timed(lambda: jax_trainer.fit(network, X, y, counts))[0]
    row["jax_rmse"] = rmse(predict(X_test), y_test)
    # Two even mini-batches: with the default 200 rows, a short last one may have no weight, and the fit fails.
    adam = {"early_stopping": True, "batch_size": int(0.46 * len(y))}
    peers = {"lbfgs": LBFGS, "adam": adam}
    for name, settings in peers.items() if rows <= 500 else ():
        with warnings.catch_warnings(action="ignore"):
            peer = bagged_mlp(members, hidden_layer_sizes=hidden, **settings)
            row[f"{name}_seconds"] = timed(partial(peer.fit, X, y))[0]
        row[f"{name}_rmse"] = rmse(peer.predict(X_test), y_test)
    return row


def default_networks(rows: int) -> dict[str, float]:
    """The rate of the default pool's networks. A product is counted once, however often the trainer does it."""
    X, _, y, _ = friedman(rows, 10)
    network, counts = ramp_network(rows, 2000), fold_counts(5, rows, 5, random_state=0)
    seconds, trained = timed(lambda: train_networks(network, X, y, counts, random_state=0), 3)
    passes = 0.8 * 2.2 + 0.2  # forward, gradient and the upper layers' slopes on four folds, validation on the fifth
    flops = 2 * passes * np.isfinite(trained.curves).sum() * min(rows, EPOCH_ROWS) * network.n_weights(10)
    return {"seconds": seconds, "gflops": flops / seconds / 1e9, "peak_gflops": peak_gflops()}


def accuracy_of_networks(table: str, members: int) -> dict[str, float]:
    """One small test set says little, so take means over ten splits. More patience trades time for accuracy."""
    scores = []
    for split in range(10):
        X, X_test, y, y_test = small_table(table, 500, split)
        models = {
            "ours": BalancingRegressor(Network(), members, random_state=split),
            "patient": BalancingRegressor(Network(patience=150), members, random_state=split),
            "lbfgs": bagged_mlp(members, hidden_layer_sizes=4, **LBFGS),
        }
        with warnings.catch_warnings(action="ignore"):
            row = {f"{name}_seconds": timed(partial(model.fit, X, y))[0] for name, model in models.items()}
        scores.append(row | {f"{name}_rmse": rmse(model.predict(X_test), y_test) for name, model in models.items()})
    means = pd.DataFrame(scores)
    return means.mean().to_dict() | {"standard_error": (means.patient_rmse - means.lbfgs_rmse).sem()}


def weights(members: int) -> dict[str, float]:
    X, _, y, _ = small_table("Boston", 500)
    pool = BalancingRegressor(Network(), members, "bagging", random_state=0).fit(X, y).pool_
    errors = pool.errors
    return {
        "seconds": timed(lambda: balance(errors, pool.outputs), 5)[0],
        "smoothed_seconds": timed(lambda: smoothed(pool, pool.outputs), 3)[0],
    }


def model_for(pool: str, members: int | str = "auto", **settings: Any) -> BalancingRegressor:
    return BalancingRegressor("auto" if pool == "default" else Network(), members, random_state=0, **settings)


def growth(pool: str, rows: int, columns: int, members: int | str) -> dict[str, float]:
    X, X_test, y, y_test = friedman(rows, columns)
    before = peak_megabytes()
    seconds, model = timed(lambda: model_for(pool, members).fit(X, y))
    row = {"seconds": seconds, "megabytes": peak_megabytes() - before, "peak_megabytes": peak_megabytes()}
    boosting = HistGradientBoostingRegressor(random_state=0).fit(X, y)
    return row | {"rmse": rmse(model.predict(X_test), y_test), "boosting_rmse": rmse(boosting.predict(X_test), y_test)}


def million_predictions() -> dict[str, float]:
    X, _, y, _ = friedman(500, 10)
    model, many = model_for("paper", combiner="balancing").fit(X, y), np.random.default_rng(0).random((10**6, 10))
    before = peak_megabytes()
    return {"seconds": timed(lambda: model.predict(many))[0], "megabytes": peak_megabytes() - before}


def two_workers(pool: str, rows: int) -> dict[str, float]:
    X, X_test, y, _ = friedman(rows)
    model_for(pool).fit(X[:50], y[:50])  # so that neither side pays for first calls
    seconds, alone = timed(lambda: model_for(pool).fit(X, y))
    first, shared = timed(lambda: model_for(pool, n_jobs=2).fit(X, y))
    again = timed(lambda: model_for(pool, n_jobs=2).fit(X, y))[0]
    get_reusable_executor().shutdown()  # or this job's process would wait five minutes for its idle workers
    same = bool(np.array_equal(alone.predict(X_test), shared.predict(X_test)))
    return {"seconds": seconds, "first_seconds": first, "again_seconds": again, "same": same}


def calls(pool: str, rows: int) -> dict[str, float]:
    """Everything else that users call, on a table of 20 numeric columns."""
    X, _, y, _ = friedman(rows)
    seconds, model = timed(lambda: model_for(pool).fit(X, y))
    saved = pickle.dumps(model)
    quick = {"predict one row": lambda: model.predict(X[:1]), "summary": model.summary}
    slow = {
        "predict": lambda: model.predict(X),
        "predict_members": lambda: model.predict_members(X),
        "predict_interval": lambda: model.predict_interval(X),
        "predict_quantiles": lambda: model.predict_quantiles(X, np.arange(1, 20) / 20),
        "smoothed": lambda: smoothed(model.pool_, model.pool_.outputs),
        "rebalance": model.rebalance,
        "relevance": lambda: model.relevance(X, y),
        "pickle": lambda: pickle.dumps(model),
        "unpickle": lambda: pickle.loads(saved),
    }
    row = {name: timed(call, 9 if name in quick else 1)[0] for name, call in (quick | slow).items()}
    return {"fit": seconds} | row | {"saved_megabytes": len(saved) / 1e6}


def after_fit(target: str, rows: int) -> dict[str, float]:
    """The calls that hand a default model over, and those of a classifier, on a table of 20 numeric columns."""
    X, _, y, _ = friedman(rows)
    y, estimator = (y > np.median(y), BalancingClassifier) if target == "classes" else (y, BalancingRegressor)
    seconds, model = timed(lambda: estimator(random_state=0).fit(X, y))
    distil_seconds, student = timed(lambda: model.distil(X))
    folds, spread = model.pool_.out_of_fold(), "predict_set" if target == "classes" else "predict_interval"
    by_kind = {kind: folds[kind] for kind in folds.columns.unique(0)}
    work = {
        "predict": lambda: model.predict(X),
        "intervals or sets": lambda: getattr(model, spread)(X),
        "print": lambda: str(model),
        "explain one row": lambda: model.explain(X[:1], X[:100]),
        "out_of_fold": model.pool_.out_of_fold,
        "from_out_of_fold": lambda: Pool.from_out_of_fold(by_kind, y),
        "distilled: predict one row": lambda: student.predict(X[:1]),
        "distilled: predict": lambda: student.predict(X),
        "distilled: intervals or sets": lambda: getattr(student, spread)(X),
        "distilled: explain one row": lambda: student.explain(X[:1], X[:100]),
    }
    row = {name: timed(call, 9 if name.startswith("distilled") else 1)[0] for name, call in work.items()}
    return {"fit": seconds, "distil": distil_seconds} | row


def around_the_model() -> dict[str, float]:
    def importing(module: str) -> float:
        return timed(lambda: subprocess.run([sys.executable, "-c", f"import {module}"], check=True), 3)[0]

    rng = np.random.default_rng(0)
    text = pd.DataFrame({f"c{i}": rng.choice(list("abcdefghij"), 20_000) for i in range(50)})
    seconds, model = timed(lambda: model_for("paper", 10).fit(text, (text.c0 == "a") + rng.normal(size=len(text))))
    return {
        "import balancing_nb": importing("balancing_nb"),
        "import sklearn.ensemble, for comparison": importing("sklearn.ensemble"),
        "fit 10 networks on 20,000 rows of 50 text columns": seconds,
        "predict those rows": timed(lambda: model.predict(text))[0],
        "simulate on Boston, at its defaults": timed(lambda: simulate(*datasets.load_boston(return_X_y=True)))[0],
    }


def jobs_of(work: Callable[..., Any], names: str, *settings: tuple[Any, ...]) -> list[dict[str, Any]]:
    return [{"work": work.__name__} | dict(zip(names.split(), values, strict=True)) for values in settings]


TABLES = ["Boston", "diabetes", "stores", "Friedman"]
SIZES = [(5000, 20), (50_000, 20), (500_000, 20), (5000, 200)]
DEFAULT_SIZES = [(10_000, 20), (10_000, 200), (100_000, 20), (10**6, 20)]
JOBS = [
    *jobs_of(training, "table rows members hidden", *[(t, 500, 300, 4) for t in TABLES]),
    *jobs_of(accuracy_of_networks, "table members", ("Boston", 300), *[(table, 100) for table in TABLES[1:]]),
    *jobs_of(training, "table rows members hidden", ("stores", 5000, 50, 32), ("Friedman", 5000, 50, 32)),
    *jobs_of(default_networks, "rows", (500,), (3000,), (30_000,)),
    *jobs_of(weights, "members", (300,), (2000,)),
    *jobs_of(million_predictions, "", ()),
    *jobs_of(calls, "pool rows", ("paper", 500), ("paper", 20_000), ("default", 500), ("default", 20_000)),
    *jobs_of(after_fit, "target rows", *[(target, n) for target in ("amounts", "classes") for n in (500, 20_000)]),
    *jobs_of(around_the_model, "", ()),
    *jobs_of(two_workers, "pool rows", ("paper", 500), *[("default", rows) for rows in (300, 3000, 10_000, 40_000)]),
    *jobs_of(growth, "pool rows columns members", *[("paper", *size, 30) for size in SIZES], ("paper", 5000, 20, 300)),
    *jobs_of(growth, "pool rows columns members", *[("default", *size, "auto") for size in DEFAULT_SIZES]),
]


def on_one_thread(work: str, **settings: Any) -> dict[str, float]:
    with threadpool_limits(1):
        return globals()[work](**settings)


def measure(**job: Any) -> dict[str, float]:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        return process.submit(on_one_thread, **job).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=OUTPUT / "speed.jsonl", help="the results file")
    parser.add_argument("--work", nargs="+", choices=sorted({job["work"] for job in JOBS}), help="only these parts")
    args = parser.parse_args()
    resume(args.out, [job for job in JOBS if not args.work or job["work"] in args.work], measure)
