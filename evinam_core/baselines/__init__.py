"""The paper's other methods and a black box, to compare EviNAM with."""

from evinam_core.baselines.boosting import BoostedClassifier, BoostedRegressor
from evinam_core.baselines.catalogue import METHODS, Method
from evinam_core.baselines.methods import (
    BNAMClassifier,
    BNAMRegressor,
    BNNClassifier,
    BNNRegressor,
    DECClassifier,
    DERRegressor,
    EnsNAMClassifier,
    EnsNAMRegressor,
    MLPClassifier,
    NAMClassifier,
    NAMLSSClassifier,
    NAMLSSRegressor,
    NAMRegressor,
)
from evinam_core.baselines.tuning import tune

__all__ = [
    "METHODS",
    "BNAMClassifier",
    "BNAMRegressor",
    "BNNClassifier",
    "BNNRegressor",
    "BoostedClassifier",
    "BoostedRegressor",
    "DECClassifier",
    "DERRegressor",
    "EnsNAMClassifier",
    "EnsNAMRegressor",
    "MLPClassifier",
    "Method",
    "NAMClassifier",
    "NAMLSSClassifier",
    "NAMLSSRegressor",
    "NAMRegressor",
    "tune",
]
