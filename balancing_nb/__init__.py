__version__ = "0.2.0"

from . import datasets, palette, simulations
from .bootstrap import bootstrap_counts
from .classifier import BalancingClassifier
from .combiners.ambiguity import ambiguity
from .combiners.bagging import bagging
from .combiners.balancing import balancing
from .combiners.bumping import bumping
from .combiners.smoothed import smoothed
from .errors import estimate_errors
from .estimator import BalancingRegressor
from .models.distilled import DistilledClassifier, DistilledRegressor
from .pool import Pool
from .simplex import balance
from .simulations import simulate, table1
from .training import Network

__all__ = [
    "BalancingClassifier",
    "BalancingRegressor",
    "DistilledClassifier",
    "DistilledRegressor",
    "Network",
    "Pool",
    "ambiguity",
    "bagging",
    "balance",
    "balancing",
    "bootstrap_counts",
    "bumping",
    "datasets",
    "estimate_errors",
    "palette",
    "simulate",
    "simulations",
    "smoothed",
    "table1",
]
