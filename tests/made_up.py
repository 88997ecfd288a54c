"""Made-up tables whose true shapes and noise are known."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy import stats

CITY_EFFECT = {"Lyon": -1.0, "Oslo": 0.0, "Turin": 1.0}


def mixed_features(n_rows, seed=0):
    """Numbers, labels, booleans and dates, some of them missing, on an index that is no range."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "wave": rng.uniform(-3, 3, n_rows),
            "size": rng.lognormal(0, 0.5, n_rows),
            "city": rng.choice(list(CITY_EFFECT), n_rows),
            "lift": rng.random(n_rows) < 0.3,
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n_rows), "D"),
            "idle": rng.normal(size=n_rows),
        },
        index=pd.Index([f"row {i}" for i in range(n_rows)]),
    )
    X.loc[rng.random(n_rows) < 0.1, "size"] = np.nan
    return X


def true_mean(X):
    return 2 * np.sin(X["wave"]) + X["size"].fillna(3) + X["city"].map(CITY_EFFECT) + X["lift"]


def true_noise(X):
    return np.sqrt(0.04 + 0.1 * (X["wave"] + 3))


def regression(n_rows, seed=0):
    X = mixed_features(n_rows, seed)
    noise = true_noise(X) * np.random.default_rng(seed + 1000).normal(size=n_rows)
    return X, (true_mean(X) + noise).rename("price")


def true_probabilities(X, n_classes):
    odds = np.exp(np.outer(true_mean(X) - 1.6, np.arange(n_classes)))
    return odds / odds.sum(1, keepdims=True)


def classification(n_rows, n_classes=2, seed=0):
    X = mixed_features(n_rows, seed)
    draws = np.random.default_rng(seed + 1000).random((n_rows, 1))
    codes = (true_probabilities(X, n_classes).cumsum(1) < draws).sum(1)
    return X, pd.Series(np.array(list("abcdef"))[codes], index=X.index, name="grade")


def frequency_table():
    """1,316 people in 12 rows."""
    people = [4, 141, 118, 62, 13, 93, 154, 25, 106, 90, 422, 88]
    columns = {"sex": [*"ffmm"] * 3, "deck": np.repeat([*"abc"], 4), "saved": ["no", "yes"] * 6}
    return pd.DataFrame({**columns, "people": people})


def strange_rows(X):
    """Ordinary rows, of which the first four hold something that training never saw."""
    odd = X.iloc[:40].copy()
    odd.iloc[0, odd.columns.get_loc("wave")] = 9.0
    odd.iloc[1, odd.columns.get_loc("city")] = "Quito"
    odd.iloc[2, odd.columns.get_loc("wave")] = np.nan
    odd.iloc[3, odd.columns.get_loc("idle")] = -1e200
    return odd


def gaussian_model(centre, scale):
    """A regressor that claims normal noise of this scale around ``centre(X)``."""

    def predictive(X):
        middle = np.asarray(centre(X), dtype=float)[:, None]
        return SimpleNamespace(
            quantiles=lambda levels: stats.norm.ppf(levels, middle, scale),
            interval=lambda level: np.hstack(stats.norm.interval(level, middle, scale)),
        )

    return SimpleNamespace(
        task="regression",
        predict=lambda X: np.asarray(centre(X)),
        predictive=predictive,
        predict_interval=lambda X, level: predictive(X).interval(level),
    )
