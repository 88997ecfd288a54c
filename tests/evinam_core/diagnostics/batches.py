"""Tables with a known truth, from which to draw a model's training rows and then many batches."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import signal, special

from evinam_core import EviNAMClassifier, EviNAMRegressor, evaluate

KINDS = ["plain", "grouped", "skewed", "counts", "dated", "classes", "rare class", "three classes"]
GROUP_SIZE = 10


def draw(kind, n, rng, *, changed=False, start=0):
    """``changed`` alters how the target follows from the features, and leaves the features."""
    X = pd.DataFrame({"a": rng.normal(size=n), "b": rng.lognormal(size=n)})
    X["site"] = rng.choice(list("pqrs"), n, p=[0.6, 0.25, 0.13, 0.02])
    mean, noise = X["a"].to_numpy() + 0.5 * (X["site"] == "p").to_numpy(), rng.normal(size=n)
    if kind == "grouped":
        group = np.arange(n) // GROUP_SIZE
        X["b"], X["patient"] = X["b"].to_numpy()[group], group
        noise = 0.6 * noise + 0.8 * rng.normal(size=n)[group]
    if kind == "dated":
        X["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(start + np.arange(n), "D")
        noise, level = signal.lfilter([0.6], [1, -0.8], rng.normal(size=(2, n + 50)))[:, 50:]
        X["b"] = level
    if kind == "skewed":
        return X, np.exp(0.5 * mean + noise) * (3 if changed else 1)
    if kind == "counts":
        return X, rng.poisson(np.exp(0.5 * mean - 2) * (3 if changed else 1))
    if kind == "three classes":
        return X, np.digitize(2 * mean + noise + 2 * changed, [-1, 1])
    if "class" in kind:
        logit = mean - 4 + 2 * changed if kind == "rare class" else 2 * mean - 2 * changed
        return X, np.where(rng.random(n) < special.expit(logit), "yes", "no")
    return X, (5 + mean + noise) * (2 if changed else 1)


@cache
def model_of(kind, seed=0, n=1000, tested=True):
    X, y = draw(kind, n, np.random.default_rng(seed))
    groups = {"groups": X.pop("patient")} if kind == "grouped" else {}
    model = EviNAMClassifier() if "class" in kind else EviNAMRegressor()
    scores = evaluate(model, X, y, **groups).scores if tested else None
    model.fit(X, y, **groups).held_out_ = scores
    return model
