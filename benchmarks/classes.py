"""The classifier, by default and with a time limit, and CatBoost with MAPIE on TabArena's tables of classes."""

import pickle
import time
from pathlib import Path

import numpy as np
import pandas as pd
from arena_tables import Split, arena_error, fitted, load, run
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import log_loss

METHODS = ["default", "CatBoost", "120 seconds"]


class Given(ClassifierMixin, BaseEstimator):
    """A classifier whose input is its probabilities. MAPIE probes a model with numbers, which CatBoost may refuse."""

    def fit(self, probabilities: np.ndarray, y: np.ndarray) -> "Given":
        self.classes_, self.n_features_in_ = np.unique(y), probabilities.shape[1]
        return self

    def predict_proba(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities

    def predict(self, probabilities: np.ndarray) -> np.ndarray:
        return self.classes_[probabilities.argmax(axis=1)]


def mapie_sets(probabilities: np.ndarray, split: Split, coverage: float) -> np.ndarray:
    """MAPIE's smallest sets. Its threshold is set on the test rows themselves, so that it gets just this coverage."""
    from mapie.classification import SplitConformalClassifier

    model, level = Given().fit(probabilities, split.y), min(coverage, 1 - 2 / len(probabilities))
    mapie = SplitConformalClassifier(model, level, "lac", prefit=True).conformalize(probabilities, split.y_test)
    return mapie.predict_set(probabilities)[1][:, :, 0]


def measure(folder: Path, out: Path, table: str, method: str) -> dict[str, float]:
    split = load(folder, table)
    model, seconds = fitted(folder, table, method == "CatBoost", 120.0 if method == "120 seconds" else None)
    start, probabilities = time.perf_counter(), model.predict_proba(split.X_test)
    row = {
        "rows": len(split.y),
        "seconds": seconds,
        "ms_a_row": 1000 * (time.perf_counter() - start) / len(probabilities),
    }
    row |= {
        "error": arena_error(model, split),
        "log_loss": log_loss(split.y_test, probabilities, labels=model.classes_),
    }
    if method == "CatBoost":
        ours = pd.read_json(out, lines=True).set_index(["table", "method"]).coverage[table, "default"]
        sets = mapie_sets(probabilities, split, ours)
    else:
        sets = model.predict_set(split.X_test)
        row |= {"members": len(model.weights_), "oob_log_loss": model.oob_log_loss_}
    coverage = sets[split.y_test[:, None] == model.classes_].mean()
    return row | {"coverage": coverage, "set_size": sets.sum(axis=1).mean(), "mb": len(pickle.dumps(model)) / 1e6}


if __name__ == "__main__":
    run("classes", __doc__, ["binary", "multiclass"], METHODS, measure)
