import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor

TARGETS = {
    "few counts": ("counts", lambda x, z, rng: rng.poisson(np.exp(x / 2 - 1))),
    "large counts": ("counts", lambda x, z, rng: rng.poisson(np.exp(x / 3 + z / 3 + 4))),
    "claims": ("zeros", lambda x, z, rng: rng.poisson(0.2, len(x)) * rng.gamma(2, 500, len(x))),
    "prices": ("skewed", lambda x, z, rng: np.exp(x / 2 + z / 3 + rng.normal(10, 0.3, len(x)))),
    "sum of skewed costs": (
        "adds",
        lambda x, z, rng: np.exp(x) + np.exp(z) + rng.uniform(0, 0.1, len(x)),
    ),
    "profits": ("signed", lambda x, z, rng: np.exp(x) + rng.normal(size=len(x))),
    "heights": ("even", lambda x, z, rng: 170 + 5 * x + rng.standard_t(3, len(x))),
    "ratings": (
        "even",
        lambda x, z, rng: (4 + x / 2 + rng.normal(0, 0.7, len(x))).round().clip(1, 7),
    ),
}


@pytest.mark.parametrize("name", TARGETS)
def test_the_link_follows_from_the_target(name):
    rng, (reason, draw) = np.random.default_rng(0), TARGETS[name]
    X = pd.DataFrame(rng.normal(size=(1500, 2)))
    model = EviNAMRegressor().fit(X, y := draw(X[0], X[1], rng))
    assert model.link_reason_ == reason
    assert model.link_ == ("identity" if reason in ("adds", "signed", "even") else "log")
    given = EviNAMRegressor(link=model.link_).fit(X, y)
    assert given.link_reason_ == "given"
    np.testing.assert_allclose(given.predict(X), model.predict(X), rtol=0.02, atol=0.02 * np.std(y))


def test_learned_evidence_keeps_the_papers_link():
    X = np.linspace(0, 3, 200)[:, None]
    model = EviNAMRegressor(evidence="learned").fit(
        X, np.random.default_rng(0).poisson(np.exp(X[:, 0]))
    )
    assert (model.link_, model.predicts_mean_) == ("identity", False)
