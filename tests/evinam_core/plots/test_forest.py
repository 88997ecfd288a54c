import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor, InputError, plots
from evinam_core.data.write.export import to_csv
from evinam_core.plots.effects import effects_of, excerpt, forest_figure
from evinam_core.plots.report import report


def test_the_plot_and_both_tables_hold_the_models_numbers(any_model):
    model = any_model[0]
    own = model.effects({"city": "Oslo"}).query("feature == 'city'")
    own = own[["effect", "low", "high"]].to_numpy(float)[[0, 2]]
    own *= 100 if model.shape_scale == "probability" else 1
    figure = plots.forest(model, ["city"], reference={"city": "Oslo"})
    assert figure.layout.yaxis.ticktext == ("<b>city</b>", "Lyon", "Oslo", "Turin")
    assert figure.layout.yaxis2.ticktext[2] == "reference"
    assert (figure.layout.xaxis.type == "log") == model.shape_scale.startswith("log")
    dots = figure.data[0]
    assert list(dots.y) == [1, 3]
    below = np.array(dots.error_x.arrayminus, float)
    np.testing.assert_allclose(np.c_[dots.x, dots.x - below], own[:, :2])

    effects = effects_of(model, {"city": "Oslo"}, None, 0.9)
    numbers = effects.in_numbers().query("feature == 'city' and value != 'Oslo'")
    assert set(numbers["reference"]) == {"Oslo"}
    np.testing.assert_allclose(numbers.iloc[:, 3:], own[:, : numbers.shape[1] - 3])
    words = effects.in_words().query("Feature == 'city' and Value != 'Oslo'").iloc[:, 2]
    np.testing.assert_allclose(words.str.replace("−", "-").astype(float), own[:, 0], rtol=0.05)
    with pytest.raises(InputError, match="no feature 'town'"):
        plots.forest(model, ["town"])


def test_many_levels_and_features_are_cut_and_that_is_said():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1500, 12))).add_prefix("x")
    codes = np.r_[np.repeat(np.arange(9), 100), np.arange(600) % 200 + 9]
    X["=site"] = [f"=<b>{code}" for code in codes]
    model = EviNAMRegressor().fit(X, 3 * (codes % 2) + X["x0"] + rng.normal(size=1500))
    effects = effects_of(model, {"=site": "=<b>150"}, None, 0.95)
    shown, left_out = excerpt(model, effects)
    assert set(shown.of("=site")["label"]) == {f"=<b>{code}" for code in [*range(9), 150]}
    assert (
        left_out == "The 7 most important of 13 features. At most 10 values of each, the commonest."
    )
    assert len(excerpt(model, effects, ["=site"])[0].lines) == 40
    assert forest_figure(shown).layout.yaxis.ticktext[1] == "=&lt;b&gt;0"
    lines = to_csv(effects.in_numbers()).decode().splitlines()
    assert len(lines) == 1 + 209 + 12 * 5
    assert lines[1].startswith("'=site,'=<b>0,'=<b>150,")

    page = report(model, reference={"=site": "=<b>150"})
    assert "=&lt;b&gt;150</td><td>0</td><td>reference</td>" in page
    assert "At most 100 values of each" in page


def test_any_listed_value_of_an_awkward_feature_can_be_the_reference():
    rng, rows = np.random.default_rng(0), 1200
    when = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.uniform(0, 1100, rows), "D")
    X = pd.DataFrame(
        {"when": when, "years": rng.uniform(0.5, 2, rows), "same": 1.0, "none": np.nan}
    )
    X["id"], X["answer"] = (
        [f"id {n}" for n in range(rows)],
        rng.choice(["missing", "a", None], rows),
    )
    rate = np.cos(when.day_of_year / 58) + np.cos(when.hour / 3.8) + (when.day_of_week > 4)
    model = EviNAMRegressor(exposure="years").fit(X, rng.poisson(X["years"] * np.exp(rate)))
    effects = effects_of(model, None, None, 0.9)
    assert {"when (trend)", "when (season)", "when (hour)"} <= set(effects.lines["name"])
    assert "years" not in effects.features
    assert len(effects.of("answer")) == 3
    assert forest_figure(excerpt(model, effects)[0]).layout.xaxis.type == "log"
    for feature in effects.features:
        own = effects.of(feature)
        chosen = effects_of(model, {feature: own["value"].iloc[0]}, None, 0.9).of(feature)
        assert chosen["label"].tolist() == own["label"].tolist()
        assert chosen["is_reference"].tolist() == [True] + [False] * (len(own) - 1)


def test_a_line_without_variance_is_neither_a_reference_nor_certain(trained, monkeypatch):
    model = trained(0, "counted")[0]
    lines = model.effects({"city": "Oslo"})
    lines.loc[lines["value"] == "Lyon", ["effect", "low", "high"]] = 1e-9
    monkeypatch.setattr(model, "effects", lambda *_: lines)
    words = effects_of(model, None, None, 0.9).in_words().set_index("Value")["90% interval"]
    assert (words["Lyon"], words["Oslo"]) == ("", "reference")
