from functools import cache

import pytest

from evinam_core import EviNAMClassifier, EviNAMRegressor
from tests import made_up


@cache
def _trained(n_classes, evidence):
    X, y = made_up.classification(3000, n_classes) if n_classes else made_up.regression(3000)
    estimator = EviNAMClassifier if n_classes else EviNAMRegressor
    return estimator(evidence=evidence).fit(X, y), X, y


@pytest.fixture
def trained():
    """``trained(n_classes, evidence)`` gives a shared model, X and y; 0 classes is regression."""
    return _trained


@pytest.fixture(params=["counted", "learned"])
def evidence(request):
    return request.param


@pytest.fixture(params=[0, 2, 4], ids=["regression", "binary", "multiclass"])
def any_model(request, evidence):
    return _trained(request.param, evidence)
