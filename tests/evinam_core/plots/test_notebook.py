import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit

from evinam_core import EviNAMRegressor, InputError, plots
from tests import made_up


def ends(figure):
    return next(trace.x for trace in figure.data if getattr(trace, "mode", "") == "markers")


def test_every_call_draws_every_kind_of_model(any_model):
    model, X, y = any_model
    X, y, row = X[:200], y[:200].mask(np.arange(200) == 3), X.iloc[0]
    calls = {
        "importance": (),
        "gallery": (),
        "loss": (),
        "shape": ("size", X, y),
        "waterfall": (row,),
        "comparison": (row, X.iloc[[1]]),
        "uncertainty_shares": (row,),
        "row_placement": (row,),
        "uncertainty_scatter": (X,),
        "domain_map": (X,),
        "hand_off": (X, y),
    }
    if hasattr(model, "classes_"):
        calls |= {"probabilities": (row,), "confusion_matrix": (X, y), "reliability": (X, y)}
    else:
        calls |= {"interval": (row,), "predicted_against_actual": (X, y), "coverage": (X, y)}
    for name, arguments in calls.items():
        figure = getattr(plots, name)(model, *arguments)
        assert figure.data, name
        assert figure.layout.paper_bgcolor == "white"


def test_a_row_may_come_in_any_form(trained):
    model, X, _ = trained(0, "counted")
    row = X.iloc[5]
    shouted = {name.upper(): value for name, value in row.items()} | {"extra": 1}
    for form in (X.iloc[[5]], row, shouted, row.to_numpy(), list(row)):
        assert ends(plots.waterfall(model, form))[1] == pytest.approx(model.predict(X)[5])


def test_a_classifiers_waterfall_is_of_the_predicted_class(trained):
    model, X, _ = trained(4, "counted")
    chances = model.predict_proba(X[:1])[0]
    assert expit(ends(plots.waterfall(model, X[:1]))[1]) == pytest.approx(chances.max())
    assert expit(ends(plots.waterfall(model, X[:1], "b"))[1]) == pytest.approx(chances[1])


def test_the_gallery_keeps_each_shape_on_its_own_axes_and_one_scale(trained):
    model, _, _ = trained(0, "counted")
    figure = plots.gallery(model)
    titles = [note.text for note in figure.layout.annotations]
    assert titles == [f"<b>{name}</b>" for name in model.importance().index]
    assert len({trace.yaxis for trace in figure.data}) == len(titles)
    assert len({figure.layout["yaxis" + trace.yaxis[1:]].range for trace in figure.data}) == 1


def test_weak_slices_are_drawn_or_said_to_be_none():
    X, y = made_up.regression(600)
    model = EviNAMRegressor().fit(X.to_numpy()[:, :2].astype(float), y.to_numpy())
    rows = X[["wave", "size"]].to_numpy()
    exact = model.predict(rows)
    assert "No range" in plots.weak_slices(model, rows, exact).layout.title.text
    figure = plots.weak_slices(model, rows, exact + (rows[:, 0] > 2))
    assert figure.layout.yaxis.ticktext[0].startswith("<b>x0</b>")


def test_misuse_is_named(trained):
    (model, X, y), classifier = trained(0, "counted"), trained(2, "counted")[0]
    for words, call in {
        "not of 3,000": lambda: plots.waterfall(model, X),
        "lacks 'size'": lambda: plots.waterfall(model, X.iloc[0].drop("size")),
        "plots.probabilities": lambda: plots.interval(classifier, X[:1]),
        "plots.coverage": lambda: plots.reliability(model, X, y),
        "both X and y": lambda: plots.shape(model, "size", X),
        "y has none": lambda: plots.hand_off(model, X, y * np.nan),
        "kind must be": lambda: plots.uncertainty_shares(model, X[:1], "noise"),
        "'b' has no shapes": lambda: plots.shape_overlay({"a": model, "b": classifier}, "size"),
        "by name": lambda: plots.shape_overlay([model], "size"),
    }.items():
        with pytest.raises(InputError, match=words):
            call()


def test_importing_the_package_loads_nothing_slow():
    code = "import sys, evinam_core.plots; print({'torch', 'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_baseline_and_foreign_labels_are_refused_by_name(trained):
    from evinam_core.baselines import NAMRegressor

    model, X, y = trained(2, "counted")
    with pytest.raises(InputError, match="none of the model's classes"):
        plots.reliability(model, X, ["other"] * len(y))
    baseline = NAMRegressor(max_steps=2).fit(X[:50], range(50))
    for draw in (plots.importance, lambda each: plots.waterfall(each, X.iloc[0])):
        with pytest.raises(InputError, match="not a NAMRegressor"):
            draw(baseline)
