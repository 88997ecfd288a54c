"""Write the fixture files of the current format version, and the answers expected of them.

Run ``python -m tests.evinam_core.model_file.write_fixtures``. Once a version is released, its
fixtures must stay as they are: they stand for the files that people have saved.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from evinam_core import EviNAMClassifier, EviNAMRegressor
from evinam_core.diagnostics.scoring import score_held_out
from evinam_core.model_file.archive import VERSION
from tests import made_up

FOLDER = Path(__file__).with_name("fixtures")
RELEASED = [1]
KINDS = [
    f"{task}-{evidence}"
    for task in ("regressor", "classifier")
    for evidence in ("counted", "learned")
] + ["regressor-structured", "classifier-structured", "regressor-counts", "regressor-amounts"]
STRUCTURE = {"interactions": [("wave", "city")], "monotone": {"size": 1}}
FEATURES = ["wave", "size", "city"]


def path_of(kind, suffix=".evinam", version=VERSION):
    return FOLDER / f"v{version}-{kind}{suffix}"


def answers(model):
    """What the model says of a few rows, as lists by name."""
    X = made_up.mixed_features(5, seed=1).assign(years=[0.5, 1, 1, 2, 9])
    X.loc["row 0", "wave"], X.loc["row 1", "city"] = 9.0, "Quito"
    central = model.predict_proba if model.task == "classification" else model.predict_interval
    found = {
        "prediction": central(X),
        "uncertainty": model.predict_uncertainty(X)[["aleatoric", "epistemic"]],
        "contributions": model.explain(X).contributions,
        "importance": model.importance(),
        "domain": model.check_domain(X)[["score", "p_value"]],
        "bands": model.bands("city").frame.select_dtypes("number").fillna(0).clip(-1e9),
    }
    return {name: np.asarray(numbers).tolist() for name, numbers in found.items()}


def main():
    assert VERSION not in RELEASED, "Raise the format's version first."
    # There are rows enough for every optional record, the clusters among them.
    for kind in KINDS:
        task, variant = kind.split("-")
        regression, structured = task == "regressor", variant == "structured"
        X, y = (
            made_up.regression(730) if regression else made_up.classification(730, 3 - structured)
        )
        settings = dict(STRUCTURE) if structured else {"evidence": variant}
        if regression and structured:
            y, settings["link"] = np.exp(y / 10), "log"
        elif structured:
            settings["threshold"] = 0.3
        if variant in ("counts", "amounts"):
            weekend = X["sold"].dt.day_of_week > 4
            X["years"] = np.random.default_rng(0).uniform(0.2, 2, len(X))
            y = np.random.default_rng(1).poisson(X["years"] * np.exp(y / 4 - 1 + weekend))
            y = y if variant == "counts" else y * np.random.default_rng(2).gamma(2, 1, len(y))
            settings = {"exposure": "years"}
        features = [*FEATURES, "years", "sold"] if "exposure" in settings else FEATURES
        model = (EviNAMRegressor if regression else EviNAMClassifier)(**settings)
        groups = pd.Series(np.arange(700) // 2, name="owner") if variant == "amounts" else None
        model.set_params(device="cpu").fit(X[features][:700], y[:700], groups=groups)
        if structured:
            model = model.declaring(
                {"size": (0, None), "city": [*X["city"].dropna().unique(), "Ely"]}
            )
        if variant == "counts":
            model = model.edit("wave", "flat", between=(0.5, None), reason="It levels off")
        scores = score_held_out(model, X[700:], y[700:], y[:700])
        intervals = {name: (score - 1, score + 1) for name, score in scores.model.items()}
        model.held_out_ = replace(scores, intervals=intervals, verdict="better", cases=30)
        model.corrections_, model.units_ = (
            {"size": {"999": None}, "city": {"Olso": "Oslo"}},
            {"size": "m"},
        )
        model.save(path_of(kind))
        path_of(kind, ".json").write_text(json.dumps(answers(model)) + "\n")


if __name__ == "__main__":
    main()
