"""Other ways to weight a fitted pool, and the same pool with one kind of member left out."""

import numpy as np
from harness import rmse

from balancing_nb import BalancingRegressor, bagging, balancing, smoothed
from balancing_nb.combiners.rivals import greedy, stacking


def same_pool_scores(model: BalancingRegressor, X_test, y_test: np.ndarray) -> dict[str, float]:
    pool, outputs = model.pool_, model.predict_members(X_test)
    scores = {
        f"rmse {f.__name__}": rmse(f(pool, pool.outputs) @ outputs, y_test)
        for f in (bagging, balancing, greedy, stacking)
    }
    for kind in pool.by_kind():
        rest = pool[~kind]
        scores[f"rmse without {pool.kinds[kind][0]}"] = rmse(smoothed(rest, rest.outputs) @ outputs[~kind], y_test)
    return scores | {"oob_rmse": model.oob_rmse_}
