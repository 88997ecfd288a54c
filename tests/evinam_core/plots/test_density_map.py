import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor, load, plots
from evinam_core.errors import InputError
from evinam_core.model import budgets
from evinam_core.plots.density_map import DensityMap, explaining

FIXTURES = Path(__file__).parents[1] / "model_file" / "fixtures"


def table(rows, seed):
    """x and y lie on a ring, which no correlation shows. The label tells the ring's side."""
    rng = np.random.default_rng(seed)
    angle, radius = rng.uniform(0, 2 * np.pi, rows), rng.normal(10, 0.5, rows)
    amount = np.exp(rng.normal(5, 1.5, rows))
    return pd.DataFrame(
        {
            "x": radius * np.cos(angle),
            "y": radius * np.sin(angle),
            "amount": np.where(rng.random(rows) < 0.1, np.nan, amount),
            "side": np.where(np.cos(angle) > 0, "<b>east", "west"),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
            "stars": rng.integers(1, 6, rows),
            "time": pd.to_datetime(rng.integers(0, 86_400, rows), unit="s").time,
            "constant": 7.0,
        }
    )


@pytest.fixture(scope="module")
def model():
    X = table(2000, 0)
    fitted = EviNAMRegressor(interactions=0, random_state=0).fit(X, X["x"] + X["stars"] ** 2)
    return load(io.BytesIO(fitted.to_bytes()))


def denser_share(chart):
    """For each row of the batch, the share of the training rows in denser places than its own."""
    x, y = (np.abs(a.places[:, None] - a.pixels).argmin(1) for a in (chart.x, chart.y))
    return (
        np.array([chart.rows[chart.rows > own].sum() for own in chart.rows[y, x]])
        / chart.rows.sum()
    )


def test_the_hole_in_a_ring_is_empty(model):
    batch = table(300, 1)
    batch.loc[0, ["x", "y"]] = 0.0
    shares = denser_share(DensityMap.of(model, batch, "x", "y"))
    assert shares[0] > 0.99
    assert np.mean(shares[1:] < 0.95) > 0.9


def test_every_pair_holds_the_training_rows_and_new_rows_like_them(model):
    batch = table(300, 1)
    for x in batch:
        for y in batch.columns.drop(x):
            chart = DensityMap.of(model, batch, x, y)
            assert not chart.approximate
            assert chart.rows.sum() == pytest.approx(2000, rel=0.03), (x, y)
            assert np.mean(denser_share(chart) < 0.99) > 0.9, (x, y)
        assert chart.x.layout()["tickvals"], x


def test_a_label_is_not_drawn_where_only_another_was_seen(model):
    batch = table(2, 1).assign(x=9.0, side=["<b>east", "west"])
    east, west = denser_share(DensityMap.of(model, batch, "side", "x"))
    assert east < 0.8 < 0.99 < west


def test_odd_values_get_lanes_and_squash_nothing(model):
    batch = table(50, 1)
    batch.loc[:2, "x"], batch.loc[:1, "side"] = [1e300, -1e9, np.nan], ["north", None]
    chart = DensityMap.of(model, batch, "x", "side")

    def nearest_ticks(axis, rows):
        layout = axis.layout()
        at = np.abs(axis.places[:rows, None] - layout["tickvals"]).argmin(1)
        return [layout["ticktext"][each] for each in at]

    assert nearest_ticks(chart.x, 3) == ["(higher)", "(lower)", "(missing)"]
    assert nearest_ticks(chart.y, 2) == ["(new)", "(missing)"]
    assert "&lt;b&gt;east" in chart.y.layout()["ticktext"]
    assert np.ptp(chart.x.places[3:]) > 0.8


def test_ticks_stand_at_their_values(model):
    batch = table(1, 1).assign(amount=100.0, x=5.0, day=pd.Timestamp("2021-01-01"))
    for name, text in {"amount": "100", "x": "5", "day": "2021"}.items():
        axis = DensityMap.of(model, batch, name, "y").x
        ticks = dict(zip(axis.layout()["ticktext"], axis.layout()["tickvals"], strict=True))
        assert ticks[text] == pytest.approx(axis.places[0])


def test_a_new_value_among_few_is_not_scattered_onto_its_neighbours(model):
    axis = DensityMap.of(model, table(20, 1).assign(stars=2.5), "stars", "y").x
    assert axis.places == pytest.approx(np.mean(axis.layout()["tickvals"][1:3]))


def test_the_map_opens_on_the_features_that_the_reason_names(model):
    batch = table(3, 2)
    batch.loc[0, ["stars", "amount", "constant"]] = 90, -500, 8
    batch.loc[1, ["x", "side"]] = 400, "<b>east"
    verdicts = model.check_domain(batch, with_partner=True)
    assert set(verdicts["named"][0]) == {"stars", "amount", "constant"}
    assert verdicts["reason"][0].startswith(f"{verdicts['named'][0][0]} is")
    assert explaining(model, verdicts.iloc[0]) == verdicts["named"][0][:2]
    assert explaining(model, verdicts.iloc[1]) in {("x", "y"), ("x", "side")}
    assert verdicts["named"][2] == ()


def test_no_count_is_of_fewer_than_five_rows_and_damage_is_noticed(model):
    density = model.domain_.density
    assert density.box_rows.min() >= 5
    assert density.is_sound(8) and not density.is_sound(7)
    assert not replace(density, boxes=density.boxes[1:]).is_sound(8)


def test_a_wide_table_keeps_the_related_pairs_within_the_budget(monkeypatch):
    monkeypatch.setattr(budgets, "DENSITY_PAIRS", 20)
    monkeypatch.setattr(budgets, "DENSITY_BOXES", 400)
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 12))).add_prefix("c")
    X["c9"] += 3 * X["c4"]
    model = EviNAMRegressor(interactions=0).fit(X, X["c0"] + X["c1"])
    density = model.domain_.density
    assert len(density.pairs) == 20 and len(density.boxes) <= 400
    assert density.pairs[0, :2].tolist() == [4, 9]
    charts = [DensityMap.of(model, X, "c0", name) for name in X.columns[1:]]
    guessed = next(chart for chart in charts if chart.approximate)
    assert "approximation" in guessed.caption(model)
    assert np.mean(denser_share(guessed) < 0.8) == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("v1-*.evinam")), ids=lambda path: path.stem)
def test_a_file_of_format_1_gets_an_approximation_that_says_so(path):
    model = load(path)
    X = pd.DataFrame({c.name: model.shape(c.name)["value"].iloc[:1] for c in model.columns_})
    for name in X.columns[1:]:
        chart = DensityMap.of(model, X, X.columns[0], name)
        assert np.isfinite(chart.rows).all() and chart.rows.sum() > 0
        assert "approximation" in chart.caption(model) and "retrain" in chart.caption(model)
    assert "approximation" in plots.domain_map(model, X).layout.title.text


def test_a_notebook_may_name_either_axis(model):
    batch = table(5, 1)
    assert plots.domain_map(model, batch, y="STARS").layout.yaxis.title.text == "stars"
    assert plots.domain_map(model, batch, "day").layout.xaxis.title.text == "day"
    for names, complaint in ((("x", "x"), "different"), (("x", "nothing"), "no feature")):
        with pytest.raises(InputError, match=complaint):
            plots.domain_map(model, batch, *names)
