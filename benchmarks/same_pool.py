"""Other ways to weight a fitted pool, and the same pool with one family of members left out."""

import numpy as np
from harness import rmse

from balancing_nb import BalancingRegressor, bagging, balancing, smoothed
from balancing_nb.combiners.rivals import greedy, stacking
from balancing_nb.learners.recipe import recipe


def same_pool_scores(model: BalancingRegressor, X_test, y_test: np.ndarray) -> dict[str, float]:
    pool, outputs = model.pool_, model.predict_members(X_test)
    combiners = smoothed, bagging, balancing, greedy, stacking
    scores = {f"rmse {f.__name__}": rmse(f(pool, pool.outputs) @ outputs, y_test) for f in combiners}
    book = recipe(len(pool.y), len(model.ensemble_.encoder.sources_))
    families = np.array([book.family_of(kind) for kind in pool.kinds])
    for family in np.unique(families):
        rest = pool[families != family]
        scores[f"rmse without {family}"] = rmse(smoothed(rest, rest.outputs) @ outputs[families != family], y_test)
    return scores | {"oob_rmse": model.oob_rmse_}
