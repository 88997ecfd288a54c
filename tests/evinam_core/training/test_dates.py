"""A date is a slow trend plus the cycles that the data support, and a later date is normal."""

import datetime
import io

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from evinam_core import EviNAMClassifier, EviNAMRegressor, InputError, load


def daily(n, start="2019-01-01"):
    return pd.DataFrame({"day": pd.date_range(start, periods=n)})


def wander(n, keep, rng):
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=n))


def test_trend_season_and_weekday_are_told_apart_and_carried_on():
    X, rng = daily(1460), np.random.default_rng(0)
    season, weekend = 20 * np.sin(X["day"].dt.day_of_year / 58.13), X["day"].dt.day_of_week > 4
    y = np.arange(1460) / 20 + season + 15 * weekend + rng.normal(0, 4, 1460)
    model = load(io.BytesIO(EviNAMRegressor(link="identity").fit(X[:-90], y[:-90]).to_bytes()))
    assert list(model.cycles_.values()) == [("day", "season"), ("day", "weekday")]
    assert model.feature_names_in_.tolist() == ["day"]
    why = model.explain(X)
    assert np.std(why.contributions["day (season)"] - season) < 0.6
    assert np.std(why.contributions["day (weekday)"] - 15 * weekend) < 0.4
    np.testing.assert_allclose(why.prediction, model.predict(X))
    assert np.abs(why.prediction - y)[-90:].mean() < 4.3
    assert model.shape("day (weekday)")["value"].tolist()[::6] == ["Monday", "Sunday"]
    partial = model.partial_residuals(X, y, "day (season)")
    assert partial.corr(season) > 0.95


@pytest.mark.parametrize("estimator", [EviNAMRegressor, EviNAMClassifier])
@pytest.mark.parametrize("keep", [0, 0.9])
def test_a_cycle_with_no_evidence_is_left_out(estimator, keep):
    X, found = pd.DataFrame({"at": pd.date_range("2020", periods=1500, freq="17h")}), 0
    for seed in range(10):
        y = wander(1500, keep, np.random.default_rng(seed))
        found += len(estimator().fit(X, y if estimator is EviNAMRegressor else y > 0).cycles_)
    assert found <= 1


def test_cycles_join_up_at_their_ends_alone_and_in_pairs():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"at": pd.Timestamp("2020") + pd.to_timedelta(rng.uniform(0, 900, 6000), "D")})
    hour, day = X["at"].dt.hour / 24, X["at"].dt.day_of_year / 365
    y = hour * (1 + (X["at"].dt.day_of_week > 4)) + day + rng.normal(0, 0.1 + hour / 5)
    model = EviNAMRegressor(interactions=[("at (hour)", "at (weekday)")]).fit(X, y)
    for name in ("at (hour)", "at (season)"):
        frame = model.bands(name).frame.drop(columns=["value", "place", "count"])
        np.testing.assert_allclose(frame.iloc[0], frame.iloc[-1], rtol=0.02)
        assert frame["contribution"].iloc[0] == pytest.approx(frame["contribution"].iloc[-1])
    surface = model.surface(("at (hour)", "at (weekday)")).contribution
    np.testing.assert_allclose(surface[0], surface[-1], atol=1e-9)
    found = EviNAMRegressor(interactions=2).fit(X, y).pairs_
    assert list(map(set, found.values())) == [{"at (hour)", "at (weekday)"}]


def test_hours_follow_the_clocks_of_the_training_zone():
    X = pd.DataFrame({"at": pd.date_range("2021", periods=6000, freq="h", tz="Europe/Oslo")})
    y = 10 * (X["at"].dt.hour == 8) + np.random.default_rng(0).normal(size=6000)
    model = load(io.BytesIO(EviNAMRegressor().fit(X, y).to_bytes()))
    new = pd.DataFrame(
        {"at": pd.to_datetime(["2022-01-10 07:00Z", "2022-07-10 06:00Z", "2022-07-10 07:00Z"])}
    )
    np.testing.assert_allclose(model.predict(new), [10, 10, 0], atol=0.4)


@pytest.mark.parametrize("written", [lambda t: t, lambda t: f"{t.hour}:{t.minute:02}"])
def test_a_column_of_clock_times_is_a_cycle(written):
    rng = np.random.default_rng(0)
    minutes = rng.integers(0, 1440, 1000)
    X = pd.DataFrame({"time": [written(datetime.time(*divmod(m, 60))) for m in minutes]})
    X.iloc[:5] = None
    model = EviNAMRegressor().fit(X, np.sin(minutes / 1440 * 2 * np.pi) + rng.normal(0, 0.3, 1000))
    new = pd.DataFrame({"time": ["23:59:59", "0:00", "06:00", datetime.time(18)]})
    np.testing.assert_allclose(model.predict(new), [0, 0, 1, -1], atol=0.1)
    assert abs(np.diff(model.predict(new[:2]))) < 1e-3
    with pytest.raises(InputError, match="held times of day in training, but here it holds 'noon'"):
        model.predict(pd.DataFrame({"time": ["noon"]}))
    with pytest.raises(InputError, match="comes round again"):
        EviNAMRegressor(monotone={"time": 1}).fit(X, minutes)


def test_a_later_date_fades_no_chance_and_raises_no_flag(evidence):
    rng = np.random.default_rng(0)
    X = daily(90).sample(3000, replace=True, random_state=0).assign(delay=rng.exponential(20, 3000))
    X["fee"] = X["delay"] + rng.normal(0, 1, 3000)
    model = EviNAMClassifier(evidence=evidence).fit(X, X["delay"] + rng.normal(0, 8, 3000) > 40)
    last, later = X.assign(day=X["day"].max()), X.assign(day=pd.Timestamp("2021-12-01"))
    np.testing.assert_allclose(model.predict_proba(later), model.predict_proba(last))
    assert model.check_domain(later)["flagged"].mean() < 0.025
    assert not model.column_shifts(later)["shifted"].any()
    dates = pd.to_datetime(["2021-12-01", "2019-02-01", "2219-02-01", "2001-02-01", "2021-12-01"])
    odd = pd.DataFrame(
        {"day": dates, "delay": 10, "fee": [60, 10, 10, 10, 10]}, index=list("edcba")
    )
    found = model.check_domain(odd)
    assert found["flagged"].to_dict() == {"e": True, "d": False, "c": True, "b": True, "a": False}
    assert "day" not in found["reason"].iloc[0]


@pytest.mark.parametrize("slope", [0, 0.05])
def test_uncertainty_grows_as_fast_as_the_trend_has_moved_and_no_faster(slope):
    X, days = daily(1600), np.arange(1600)
    y = slope * days + np.random.default_rng(0).normal(size=1600) - 5
    model = EviNAMRegressor().fit(X[:400], y[:400])
    epistemic = model.predict_uncertainty(X)["epistemic"]
    np.testing.assert_allclose(
        epistemic[[499, 1599]], [100 * slope, 1200 * slope], rtol=0.05, atol=0.3
    )
    low, high = model.predict_interval(X[400:]).T
    assert np.mean((low < y[400:]) & (y[400:] < high)) > 0.87


def test_an_unrelated_series_is_not_taken_for_an_effect():
    excluded = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        X = daily(1000).assign(x=wander(1000, 0.95, rng), other=wander(1000, 0.95, rng))
        band = EviNAMRegressor().fit(X, X["x"] + wander(1000, 0.9, rng)).bands("other").frame
        excluded.append(
            np.average(band["epistemic_low"] * band["epistemic_high"] > 0, weights=band["count"])
        )
    assert np.mean(excluded) < 0.15


def test_a_monotone_date_has_no_cycle_that_could_turn_it_round():
    X = daily(300)
    y = np.arange(300) / 50 + 3 * (X["day"].dt.day_of_week > 4) - 4
    assert (np.diff(EviNAMRegressor(monotone={"day": 1}).fit(X, y).predict(X)) > -1e-9).all()


def test_awkward_dates_train_and_predict():
    rng = np.random.default_rng(0)
    X = daily(800).assign(**{"day (weekday)": 1.0, "same": pd.Timestamp("2020"), "none": pd.NaT})
    y = rng.poisson(1 + 4 * (X["day"].dt.day_of_week > 4))
    X.loc[:9, "day"], X.loc[10, "day"] = pd.NaT, pd.Timestamp("1900")
    model = load(io.BytesIO(EviNAMRegressor(interactions=1).fit(X, y).to_bytes()))
    assert list(model.cycles_) == ["day (weekday) (cycle)"]
    later = X.assign(day=X["day"] + pd.Timedelta(weeks=500), same=pd.Timestamp("2030"))
    assert np.isfinite(model.predict_interval(later)).all()
    assert np.abs(model.predict(later) - model.predict(X))[11:].mean() < 0.3


def test_a_steady_trend_carries_on_but_never_below_zero_and_one_that_turned_holds():
    X, days, noise = daily(1200), np.arange(1200), np.random.default_rng(0).uniform(size=400)
    falling, turned = (
        EviNAMRegressor(link="identity").fit(X[:400], y + noise)
        for y in (41 - days[:400] / 10, np.abs(days[:400] - 200) / 10)
    )
    predicted = falling.predict(X)
    assert predicted[399] - predicted[409] == pytest.approx(1, abs=0.15)
    assert 0 <= predicted[-1] < 1e-6
    np.testing.assert_allclose(falling.explain(X).prediction, predicted, atol=1e-9)
    assert np.ptp(turned.predict(X[399:])) < 0.1
