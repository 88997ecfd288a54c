"""What holds for the figures and sentences of every kind of model."""

import html
import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special

from evinam_core import EviNAMClassifier, EviNAMRegressor, load, plots
from evinam_core.errors import InputError
from evinam_core.plots import terms
from evinam_core.plots.bars import importance_figure
from evinam_core.plots.headlines import shape_headline
from evinam_core.plots.report import report
from evinam_core.plots.shapes import beyond_note
from evinam_core.text.formatting import format_percent
from tests import made_up

FIXTURES = Path(__file__).parents[1] / "model_file" / "fixtures"
KINDS = [(n, evidence) for n in (0, 2, 4) for evidence in ("counted", "learned")]
every_kind = pytest.mark.parametrize(("n_classes", "evidence"), KINDS)
every_classifier = pytest.mark.parametrize(("n_classes", "evidence"), KINDS[2:])


@cache
def fitted(n_classes, evidence):
    """The classes are almost separable, so that steps are large and chances extreme."""
    X, y = made_up.regression(400)
    pairs = [("wave", "city")] if evidence == "counted" else 0
    if n_classes:
        y = pd.qcut(y, n_classes, labels=list("abcd")[:n_classes]).astype(str)
    kind = EviNAMClassifier if n_classes else EviNAMRegressor
    return kind(evidence=evidence, interactions=pairs, random_state=0).fit(X, y), X, y


def view(model, feature, target_class=None, **options):
    bands, chances = model.bands(feature, target_class), terms.draws_chances(model, True)
    return terms.shape_view(model, bands, chances=chances, **options)


def assert_possible(*texts):
    for text in map(html.unescape, texts):
        assert "points" not in text
        for sign, number in re.findall(r"([+−-]?)([\d.,]+)%", text):
            assert not sign and float(number) <= 100, text


def texts_of(figure):
    texts = list(figure.layout.xaxis.ticktext or ())
    for trace in figure.data:
        texts += [
            text for part in (trace.text, trace.hovertext) if part is not None for text in part
        ]
    return texts


@every_kind
def test_a_what_if_has_one_bar_from_one_prediction_to_the_other(n_classes, evidence):
    model, X, _ = fitted(n_classes, evidence)
    rng = np.random.default_rng(0)
    for feature, value in (("wave", 2.9), ("wave", 9.0), ("size", 0.11), ("city", "Quito")):
        row = X.iloc[[rng.integers(len(X))]]
        both = pd.concat([row, row.assign(**{feature: value})])
        figure = plots.comparison(model, both[:1], both[1:], "b" if n_classes else None)
        (step,) = figure.layout.yaxis.ticktext[1:-1]
        assert step.startswith(feature)
        ends = next(figure.select_traces({"mode": "markers"})).x
        expected = model.predict_proba(both)[:, 1] if n_classes else model.predict(both)
        np.testing.assert_allclose(special.expit(ends) if n_classes else ends, expected, atol=1e-8)
    assert len(plots.comparison(model, row, row).layout.yaxis.ticktext) == 2


@every_kind
def test_the_chart_is_the_table(n_classes, evidence):
    model, _, _ = fitted(n_classes, evidence)
    figure = plots.shape(model, "city", chances=bool(n_classes), shares=False)
    table = model.bands("city").frame.set_index("value").loc[list(figure.layout.xaxis.ticktext)]
    name, column = ("Average chance", "chance") if n_classes else ("Effect", "contribution")
    np.testing.assert_allclose(next(figure.select_traces({"name": name})).y, table[column])
    gaps = [trace for trace in figure.data if trace.name.startswith("Gaps")]
    assert bool(gaps) == (evidence == "counted" or not n_classes)
    for band in gaps:
        low, high = (
            table[f"{'chance' if n_classes else 'epistemic'}_{end}"] for end in ("low", "high")
        )
        np.testing.assert_allclose(
            np.array([band.base, np.add(band.base, band.y)], float), [low, high]
        )


@every_classifier
def test_the_headline_is_the_average_what_if(n_classes, evidence):
    model, X, _ = fitted(n_classes, evidence)
    means = {
        city: model.predict_proba(X.assign(city=city))[:, 0].mean() for city in X["city"].unique()
    }
    headline = shape_headline(view(model, "city", "a"), "grade")
    found = re.findall(r"is (\w+) \(([\d.]+)%\)", headline)
    assert [city for city, _ in found] == [pick(means, key=means.get) for pick in (max, min)]
    for city, percent in found:
        assert float(percent) / 100 == pytest.approx(means[city], abs=0.005)


@every_classifier
def test_no_figure_or_sentence_has_an_impossible_chance(n_classes, evidence):
    model, X, y = fitted(n_classes, evidence)
    rows = made_up.strange_rows(X)
    for at in range(6):
        target_class = model.classes_[at % n_classes]
        figure = plots.waterfall(model, rows.iloc[[at]], target_class)
        assert_possible(*texts_of(figure))
        chance = model.predict_proba(rows)[at, at % n_classes]
        assert format_percent(max(chance, 1e-9)) in html.unescape(figure.data[-1].text[-2])
    for feature in ("wave", "size", "sold"):
        figure = plots.shape(model, feature, X[:30], y[:30], chances=True, tails=True)
        assert_possible(*texts_of(figure), shape_headline(view(model, feature), "grade"))
        drawn = np.concatenate([trace.y for trace in figure.select_traces({"yaxis": "y"})])
        assert drawn.min() >= 0 and drawn.max() <= 1
        low, high = plots.shape(model, feature, chances=True, tails=True).layout.yaxis.range
        assert 0 <= low < high <= 1


@every_kind
def test_the_first_view_suits_the_model(n_classes, evidence):
    model, _, _ = fitted(n_classes, evidence)
    learned = evidence == "learned"
    names = {trace.name for trace in plots.shape(model, "wave").data}
    chances = n_classes > 2 or (learned and n_classes > 0)
    assert ("Average chance" in names) == chances
    assert ("Own share of the gaps (epistemic)" in names) == learned
    assert (
        "Average chance" in {trace.name for trace in plots.gallery(model, most=2).data}
    ) == chances
    page = report(model, confidence_level=0.8)
    assert ("Average chance of" in page) == chances
    assert ("80% band" in page) != learned
    assert "90% band" not in page
    assert ("Figure 2" in page) == learned


def test_a_headline_quotes_only_a_confidence_band_that_is_drawn():
    counted, learned = (view(fitted(0, evidence)[0], "wave") for evidence in ("counted", "learned"))
    assert "90% band" in shape_headline(counted, "price")
    assert "band" not in shape_headline(counted, "price", shares=True)
    assert "band" not in shape_headline(learned, "price")


@pytest.mark.parametrize(("evidence", "words"), [("counted", "holds"), ("learned", "carries on")])
def test_beyond_the_data_the_note_follows_the_shape_which_keeps_its_room(evidence, words):
    model, _, _ = fitted(0, evidence)
    wide = view(model, "wave", tails=True)
    assert words in beyond_note(wide)
    assert "widens" in beyond_note(wide)
    assert "widens" not in beyond_note(wide, shares=True)
    assert beyond_note(view(model, "wave")) == ""
    low, high = plots.shape(model, "wave", tails=True).layout.yaxis.range
    assert np.ptp(wide.column("contribution")) > 0.3 * (high - low)


def test_the_report_is_of_the_chosen_class_and_level():
    model, X, _ = fitted(2, "counted")
    page = report(model, target_class="a", chances=True)
    assert "Average chance of price = a" in page
    assert "price = b" not in page
    model, X, _ = fitted(0, "counted")
    odd = X[:1].assign(wave=9.0)
    page = report(model, odd, confidence_level=0.5)
    ends = re.search(r'class="whole">(\S+) to ([^<]+)<', page.replace("−", "-")).groups()
    assert "50% interval" in page
    assert list(map(float, ends)) == pytest.approx(model.predict_interval(odd, 0.5)[0], abs=0.06)


def test_a_file_without_chances_says_how_to_get_them_and_stays_possible():
    model = load(FIXTURES / "v1-classifier-learned.evinam")
    feature = model.importance().index[0]
    assert "Training the model again" in report(model)
    with pytest.raises(InputError, match="again"):
        plots.shape(model, feature, chances=True)
    shape = pd.DataFrame({"contribution": [-1.13, 0.01, 1.13]})
    low, same, high = terms.possible_points(model, shape, model.classes_[1])["contribution"]
    assert (same, high - low) == pytest.approx((0.01, 1))


def test_a_negligible_bar_is_not_labelled_with_a_power_of_ten():
    for scale in ("target", "log", "probability"):
        figure = importance_figure(
            pd.Series({"a": 2.0 if scale == "target" else 0.002, "b": 9.8e-7}), scale
        )
        assert "10⁻" not in "".join(figure.data[1].text)
