"""Fitted models of every kind, each with awkward rows, for the tests of both exports."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evinam_core import EviNAMClassifier, EviNAMRegressor, load

FIXTURES = Path(__file__).parents[1] / "model_file" / "fixtures"
TRICKY_LABELS = ["it's", 'a "b"', "=1+1", "x\ny", "-- z", "/* c */", "back\\slash", "50%", "*", "?"]


class Case(NamedTuple):
    model: Any
    rows: pd.DataFrame


def people(n=500):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 90, n),
            "dose": np.where(rng.random(n) < 0.1, np.nan, rng.normal(0, 1, n)),
            "two humps": rng.normal(0, 1, n) + 40 * (rng.random(n) < 0.5),
            "town": rng.choice(np.array(["North", "New York", "Évry", "Straße", None]), n),
            "smoker": rng.random(n) < 0.4,
            "grade": pd.Categorical(rng.integers(1, 4, n)),
        }
    )
    signal = (
        ((X["age"] - 50) / 25) ** 2
        + X["dose"].fillna(1) * (0.3 + X["smoker"])
        + X["town"].map({"North": 1, "New York": -1, "Évry": 0.5, "Straße": -0.6}).fillna(0.2)
        + 0.3 * X["grade"].astype(int)
        + X["two humps"] / 60
        + X["dose"].fillna(0) * (X["age"] - 50) / 30
    )
    return X, (signal - signal.mean()).to_numpy(float), rng


def timed(zone, n=900):
    rng = np.random.default_rng(1)
    minutes = pd.to_timedelta(rng.integers(0, 3 * 365 * 1440, n), "min")
    when = pd.Series(pd.Timestamp("2020-01-01") + minutes)
    when = when.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else when
    opens = rng.integers(0, 1440, n)
    X = pd.DataFrame({"when": when, "opens": [f"{m // 60}:{m % 60:02}" for m in opens]})
    signal = (
        minutes.days.to_numpy() / 400
        + np.sin(when.dt.day_of_year / 58)
        + np.cos(when.dt.hour / 3.82)
        + (when.dt.day_of_week > 4)
        + np.sin(opens / 229)
    )
    return X, (signal - signal.mean()).to_numpy(float), rng


def tricky(n=400):
    """Names that are keywords, or the export's own, or would end a quote or a comment."""
    rng = np.random.default_rng(2)
    numbers = ["prediction", "select", 'a "b"', "it's\n-- x", "=1+1", "base", "*/ é" + "o" * 55]
    X = pd.DataFrame({name: rng.normal(size=n) for name in numbers})
    signal = X.sum(axis=1).to_numpy()
    for name, labels in {
        "order": TRICKY_LABELS,
        "gene": ["AA", "Aa", "aa", "other"],
        "twins": ["NY", "ny", "Ohio"],
        "город": ["съешь ещё этих", "мягких французских булок", "да выпей же чаю"],
    }.items():
        codes = rng.integers(0, len(labels), n)
        X[name], signal = np.array(labels)[codes], signal + np.sin(2 * codes)
    X["empty"], X["constant"] = np.nan, 3
    return X, signal, rng


def awkward(model, X=None):
    """Ordinary rows, with each of their cells in turn replaced by something unusual."""
    terms = model.fitted_.layout.features
    if X is None:
        X = pd.DataFrame({term.column.name: _ordinary(term) for term in terms})
    X = X.head(12).reset_index(drop=True)
    parts = [X]
    for term in terms:
        name, odd = term.column.name, _unusual(term, model)
        rows = X.iloc[np.arange(len(odd)) % len(X)].reset_index(drop=True)
        rows[name] = odd
        parts.append(rows)
    nothing = X.iloc[:0].reindex([0])
    rows = pd.concat([*parts, nothing], ignore_index=True)
    for column in model.columns_:
        if column.kind in ("category", "clock"):
            cells = rows[column.name].astype(object)
            rows[column.name] = pd.Series(
                [None if pd.isna(c) else str(c) for c in cells], dtype="O"
            )
    return rows


def _dates(term, seconds):
    dates, zone = term.column.decode(np.round(seconds)), term.column.zone
    return dates.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else dates


def _ordinary(term):
    if term.is_category:
        return np.resize(np.array(term.column.levels or [None], dtype=object), 12)
    values = np.linspace(*term.central, 12)
    return _dates(term, values) if term.column.kind == "date" else values


def _unusual(term, model):
    column = term.column
    if column.kind == "category":
        levels = list(column.levels[:12])
        respelt = [spelt for x in levels for spelt in (x.upper(), f" {x.replace(' ', '  ')} ")]
        return pd.Series([*levels, *respelt, "never seen", None], dtype=object)
    if column.kind == "clock":
        return pd.Series(["0:00", "9:05", "12:30:15", "23:59:59", None], dtype=object)
    low, high = term.knots[[0, -1]] if len(term.knots) else (0.0, 1.0)
    shares = np.array([-3, -0.2, 0.37, 0.5, 0.6, 1.01, 1.3, 4, 20, np.nan])
    values = np.array([low, high, *(low + shares * ((high - low) or 1))])
    if column.kind == "date":
        # A leap day, a year's end, and both sides of New York's change to summer time.
        days = ["2024-02-29 12:00", "2023-12-31 23:59", "2022-03-13 06:59", "2022-03-13 07:00"]
        return _dates(term, np.append(values, [pd.Timestamp(day).timestamp() for day in days]))
    if column.name == model.exposure_:
        return pd.Series([0, 1e-3, 50, 1e9, np.nan])
    return pd.Series([*values, -1e12, 1e200])


PAIRS = [("age", "dose"), ("dose", "smoker"), ("town", "grade")]


def _number(table, **settings):
    X, signal, rng = table
    return EviNAMRegressor(**settings).fit(X, signal + rng.normal(0, 0.3, len(X))), X


def _classes(table, labels, **settings):
    X, signal, rng = table
    noisy = signal + rng.logistic(0, 0.5, len(X))
    y = np.array(labels)[pd.qcut(noisy, len(labels), labels=False)]
    return EviNAMClassifier(**settings).fit(X, y), X


def _positive():
    X, signal, rng = people()
    y = np.exp(3 + signal / 2 + rng.normal(0, 0.2, len(X)))
    return EviNAMRegressor(link="log").fit(X, y), X


def _counts():
    X, signal, rng = people()
    X["years"] = rng.uniform(0.2, 3, len(X))
    y = rng.poisson(X["years"] * np.exp(signal / 3))
    return EviNAMRegressor(exposure="years", interactions=PAIRS[:1]).fit(X, y), X


def _amounts():
    X, signal, rng = people()
    y = rng.gamma(2, np.exp(signal / 3)) * (rng.random(len(X)) < 0.6)
    return EviNAMRegressor(link="log").fit(X, y), X


def _bounded():
    X, signal, rng = people()
    y = (50 + 30 * signal + rng.normal(0, 5, len(X))).clip(0, 100)
    return EviNAMRegressor(link="identity").fit(X, y), X


def _edited(name):
    """With jumps at both ends of a range, a single value, an open end, levels and removals."""
    model = case(name).model
    model = model.edit("age", "set", between=(30, 45), value=0.8, reason="it's\n=1+1")
    model = model.edit("age", "set", between=(60, 60), value=-0.5)
    model = model.edit("dose", "flat", between=(0.5, None))
    model = model.edit("town", "set", levels=["North", None], value=-0.3)
    model = model.edit("two humps", "remove").edit(next(iter(model.pairs_)), "remove")
    X = case(name).rows.head(12).copy()
    X["age"] = [29.5, 30, 30.5, 44.5, 45, 45.5, 59.5, 60, 60.5, 18, 70, 89]
    return model, X


def _edited_dates():
    model = case("dates").model.edit("when", "flat", between=("2022-01-01", None))
    model = model.edit("when (weekday)", "flat", levels=["Friday", "Saturday"])
    return model, timed(None)[0]


def _saved(name):
    return lambda: (load(FIXTURES / f"{name}.evinam"), None)


_MAKERS = {
    "number": lambda: _number(people()),
    "pairs": lambda: _number(people(), interactions=PAIRS),
    "limits": _bounded,
    "log": _positive,
    "exposure": _counts,
    "amounts": _amounts,
    "two classes": lambda: _classes(people(), ["no", "yes"], interactions=PAIRS),
    "threshold": lambda: _classes(people(), [False, True], threshold=0.2, monotone={"dose": 1}),
    "many classes": lambda: _classes(people(), [3, 5, 8], interactions=PAIRS[:1]),
    "dates": lambda: _number(timed(None)),
    "zone": lambda: _number(timed("America/New_York")),
    "offset": lambda: _classes(timed("+05:30"), ["no", "yes"]),
    "tricky": lambda: _number(tricky()),
    "tricky classes": lambda: _classes(tricky(), TRICKY_LABELS[:4]),
    "edited": lambda: _edited("pairs"),
    "edited counts": lambda: _edited("exposure"),
    "edited classes": lambda: _edited("two classes"),
    "edited dates": _edited_dates,
    "learned": _saved("v2-regressor-learned"),
    **{
        f"format 1 {name}": _saved(f"v1-{name}")
        for name in (
            "regressor-counted",
            "regressor-structured",
            "regressor-learned",
            "classifier-counted",
            "classifier-structured",
        )
    },
}
NAMES = list(_MAKERS)


@cache
def case(name):
    """Shared between tests, so leave it as it is. Its labels and times of day are text."""
    model, X = _MAKERS[name]()
    return Case(model, awkward(model, X))
