import io
import pickle

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMClassifier, load
from evinam_core.estimators import kept_rows
from evinam_core.model import budgets


def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
    return X, X["a"] + X["b"] + rng.normal(size=300) > 0


def test_the_profile_is_made_once_and_only_when_it_is_needed(monkeypatch):
    made, make = [], kept_rows.profile_of
    monkeypatch.setattr(kept_rows, "profile_of", lambda *given: made.append(1) or make(*given))
    X, y = table()
    model = EviNAMClassifier().fit(X, y)
    model.predict(X)
    assert not made
    model.edit("a", "remove").to_bytes()
    model.to_bytes()
    assert len(made) == 1


@pytest.mark.parametrize("cells_kept", [0, 10**6])
def test_a_late_profile_is_that_of_the_rows_as_they_were_in_training(monkeypatch, cells_kept):
    X, y = table()
    monkeypatch.setattr(budgets, "CELLS_KEPT_FOR_EDITS", cells_kept)
    late = [EviNAMClassifier().fit(X, y) for _ in range(2)]
    monkeypatch.setattr(budgets, "CELLS_KEPT_FOR_PROFILE", 0)
    wanted = EviNAMClassifier().fit(X, y).edit("a", "flat", between=(0, None)).predict_proba(X)
    X.iloc[:, :] = 0.0
    for model in (pickle.loads(pickle.dumps(late[0])), load(io.BytesIO(late[1].to_bytes()))):
        found = model.edit("a", "flat", between=(0, None)).predict_proba(table()[0])
        np.testing.assert_allclose(found, wanted, atol=1e-6)
