"""Made-up tables whose true mean is known, each with one of the troubles of real ones."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.peers import estimator

_TEST_ROWS = 2_000
Generator = np.random.Generator


def _uniform(rng: Generator, n: int) -> np.ndarray:
    return rng.uniform(-2, 2, n)


def _gaussian(rng: Generator, x: np.ndarray, mean: np.ndarray) -> np.ndarray:
    return mean + rng.normal(size=len(x))


def _wave(x: np.ndarray) -> np.ndarray:
    return np.sin(2 * x)


def _bump(x: np.ndarray) -> np.ndarray:
    return x / 2 + 0.4 * np.exp(-2 * x**2)


def _two_clusters(rng: Generator, n: int) -> np.ndarray:
    return rng.uniform(1, 2, n) * rng.choice([-1, 1], n)


@dataclass(frozen=True)
class Simulation:
    """The sum is ``shape`` of the first feature, plus half the second. The others are noise."""

    n_rows: int
    n_features: int = 3
    shape: Callable[[np.ndarray], np.ndarray] = _wave
    target: Callable[[Generator, np.ndarray, np.ndarray], np.ndarray] | None = _gaussian
    """From the first feature and the sum. None gives two classes, with the sum as log-odds."""
    first: Callable[[Generator, int], np.ndarray] = _uniform
    new_first: Callable[[Generator, int], np.ndarray] | None = None
    """The first feature of new rows, where it differs."""
    wrong_share: float = 0.0

    def measure(self, seed: int) -> dict[str, float]:
        """The error against the truth, and how far the band and the interval are from 90%.

        Those two are for the worse half of the new rows, by the first feature.
        """
        rng = np.random.default_rng(seed)
        X, _, y = self._draw(rng, self.n_rows, self.first)
        new, truth, actual = self._draw(rng, _TEST_ROWS, self.new_first or self.first)
        if self.wrong_share:
            y = np.where(rng.random(len(y)) < self.wrong_share, 999, y)
        model = estimator("regression" if self.target else "classification").fit(X, y)
        lower = (new["x0"] < new["x0"].median()).to_numpy()
        low, high = model.predict_interval(new).T
        if self.target is None:
            predicted, held = model.predict_proba(new)[:, 1], (low <= truth) & (truth <= high)
            found = {}
        else:
            predicted, doubt = model.predict_uncertainty(new)[["prediction", "epistemic"]].T.values
            held, covered = (
                abs(predicted - truth) < 1.645 * doubt,
                (low <= actual) & (actual <= high),
            )
            found = {
                "lower interval": covered[lower].mean(),
                "upper interval": covered[~lower].mean(),
            }
        found |= {"error": np.mean((predicted - truth) ** 2) ** 0.5, "mean held": held.mean()}
        if self.new_first is None and model.link_ == "identity":
            band = model.bands("x0", beyond=False).frame
            shape = self.shape(band["value"]) - self.shape(X["x0"]).mean()
            inside = shape.between(band["epistemic_low"], band["epistemic_high"])
            found["shape held"] = np.average(inside, weights=band["count"])
        return found

    def _draw(
        self, rng: Generator, n: int, first: Callable[[Generator, int], np.ndarray]
    ) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        X = pd.DataFrame(rng.uniform(-2, 2, (n, self.n_features))).add_prefix("x")
        X["x0"] = x = first(rng, n)
        total = self.shape(x) + X["x1"].to_numpy() / 2
        if self.target is None:
            return X, expit(total), rng.random(n) < expit(total)
        return X, total, self.target(rng, x, total)


SIMULATIONS = {
    "30 rows": Simulation(30),
    "30 rows, 9 features": Simulation(30, 9, lambda x: x),
    "100 rows": Simulation(100, 6, lambda x: 0.15 * x),
    "40 idle features": Simulation(150, 42),
    "uneven noise": Simulation(1500, target=lambda r, x, m: m + np.exp(x) * r.normal(size=len(x))),
    "noise follows the mean": Simulation(
        1500, target=lambda r, x, m: m + np.exp(m) * r.normal(size=len(x))
    ),
    "heavy tails": Simulation(1000, target=lambda r, x, m: m + r.standard_t(2, len(x))),
    "one half skewed": Simulation(
        3000,
        target=lambda r, x, m: (
            m + np.where(x > 0, 3 * r.exponential(size=len(x)) - 3, 0) + r.normal(0, 0.5, len(x))
        ),
    ),
    "bounded noise": Simulation(1000, target=lambda r, x, m: m + r.uniform(-1, 1, len(x))),
    "wrong targets": Simulation(1000, wrong_share=0.005),
    "skewed, but adding": Simulation(
        1000, shape=lambda x: 3 + np.exp(x) * 2, target=lambda r, x, m: m + r.uniform(-1, 1, len(x))
    ),
    "a step": Simulation(1000, shape=lambda x: 2.0 * (x > 0)),
    "a skewed feature": Simulation(500, shape=np.log, first=lambda r, n: r.lognormal(0, 2, n)),
    "in a gap": Simulation(
        1000,
        shape=_bump,
        first=_two_clusters,
        new_first=lambda r, n: r.uniform(-1, 1, n),
    ),
    "a gap with strays": Simulation(
        1000,
        shape=_bump,
        first=lambda r, n: np.append(_two_clusters(r, n - 3), r.uniform(-0.9, -0.5, 3)),
        new_first=lambda r, n: r.uniform(-1, 1, n),
    ),
    "a feature's outliers": Simulation(
        1500,
        first=lambda r, n: np.append(_uniform(r, n - 3), [1e12, -1e9, 9999]),
        new_first=_uniform,
    ),
    "beyond the range": Simulation(
        500, shape=lambda x: x**3, new_first=lambda r, n: r.uniform(2, 3, n)
    ),
    "two classes, 100 rows": Simulation(100, target=None),
    "a rare class": Simulation(1500, shape=lambda x: _wave(x) - 3.5, target=None),
    "classes, 40 idle features": Simulation(300, 42, target=None),
}
