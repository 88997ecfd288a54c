"""Each lesson makes its point as it opens, and at the settings that its exercise names."""

import numpy as np
import pytest

from dashboard.pages.learn import catalogue
from dashboard.pages.learn.controls import Slider
from evinam_core.lessons import interaction


def run(lesson, **changes):
    for name, value in changes.items():
        if isinstance(control := lesson.controls[name], Slider):
            assert value in control.options, "A reader could not choose this."
    return lesson.run(**lesson.defaults | changes)


def at(result, x):
    return result.table.set_index("x").loc[x]


def test_more_rows_shrink_one_band_only():
    results = [run(catalogue.UNCERTAINTIES, rows=rows) for rows in (50, 400, 3200)]
    few, more, many = (result.epistemic for result in results)
    assert few > 1.5 * more > 1.5**2 * many
    noise = catalogue.UNCERTAINTIES.defaults["noise"]
    assert [result.aleatoric for result in results] == pytest.approx([noise] * 3, rel=0.15)


def test_purple_swells_beyond_the_range_and_in_a_gap():
    whole, holed = run(catalogue.UNCERTAINTIES), run(catalogue.UNCERTAINTIES, gap=3)
    assert at(whole, [-4.5, 4.5])["epistemic"].min() > 2 * whole.epistemic
    assert at(holed, 0)["epistemic"] > 1.5 * at(whole, 0)["epistemic"]


def test_nu_gathers_the_gaussians_without_narrowing_them():
    loose, tight = run(catalogue.NIG).draws, run(catalogue.NIG, nu=100).draws
    assert tight["mean"].std() < 0.2 * loose["mean"].std()
    assert tight["variance"].equals(loose["variance"])


def test_lambda_lowers_the_evidence_and_widens_purple():
    plain, usual, strong = (
        run(catalogue.REGULARISER, **change).table.groupby("form")[["nu", "epistemic"]].median()
        for change in ({"weight": 0}, {}, {"weight": 0.1})
    )
    for less, more in ((plain, usual), (usual, strong)):
        assert (more["nu"] < less["nu"]).all()
        assert (more["epistemic"] > less["epistemic"]).all()


def test_aminis_form_takes_more_from_the_noisy_half():
    kept = run(catalogue.REGULARISER).nu_ratio
    unevenness = np.log(kept["left"] / kept["right"])
    assert unevenness["amini"] > np.log(1.5) and unevenness["meinert"] < 0


def test_only_a_forwarded_link_gives_a_feature_its_own_contribution():
    table = run(catalogue.FORWARDING).table.set_index("link_at")
    after, forwarded = table.loc["sum", "adds"], table.loc["feature", "adds"]
    assert after.is_monotonic_increasing
    assert after.max() > 5 * after.min()
    assert np.ptp(forwarded) < 1e-12
    assert (table["with_a"] > 0).all()


def test_softmax_is_sure_far_away_and_evidence_is_not():
    far, among = run(catalogue.CLASSES), run(catalogue.CLASSES, x1=0, x2=2)
    assert far.table["softmax"].max() > 0.99
    assert far.table["alpha"].between(0.8, 1.5).all()
    assert among.table["mean"][0] > 0.95
    assert among.epistemic < 0.05


def test_overlap_is_a_mound_and_dec_is_sure_far_away():
    middle = run(catalogue.CLASSES, x1=0, x2=0).table
    assert (middle["alpha"] > 2).all()
    assert middle["mean"].max() < 0.6
    dense = run(catalogue.CLASSES, x1=9, x2=-8, method="dec")
    assert dense.table["mean"].max() > 0.95
    assert dense.epistemic < 0.05


def test_only_counted_evidence_notices_the_gap():
    ratio = run(catalogue.TABLE_ONE).summary["gap_ratio"]
    assert np.isnan(ratio["namlss"])
    assert 0.7 < ratio["learned"] < 1.4
    assert ratio["evinam"] > 2.5


def test_only_counted_evidence_grows_with_the_rows():
    few, many = (
        run(catalogue.TABLE_ONE, gap=0, rows=rows).table.groupby("method")["epistemic"].median()
        for rows in (50, 800)
    )
    assert many["evinam"] < few["evinam"] / 2
    assert many["learned"] > few["learned"] / 2


def test_the_ticks_are_the_papers():
    ticks = run(catalogue.TABLE_ONE).summary[["additive", "aleatoric", "epistemic", "single_pass"]]
    paper = {
        "bnn": "0110",
        "bnam": "1010",
        "der": "0111",
        "nam": "1000",
        "namlss": "1101",
        "learned": "1111",
    }
    assert {name: "".join(str(int(has)) for has in ticks.loc[name]) for name in paper} == paper


def test_an_interaction_is_booked_as_noise_under_a_narrow_band():
    result = run(catalogue.INTERACTION)
    table, rows = result.table, result.rows
    miss = (table["prediction"] - table["truth"]).abs()
    assert (miss > 2 * table["epistemic_half_width"]).mean() > 0.5
    assert result.band_coverage < 0.3
    assert result.aleatoric > 2 * interaction.NOISE
    assert rows["error"].corr(rows["x1"] * rows["x2"]) > 0.8


def test_more_rows_make_a_blind_model_surer_and_no_better():
    usual, many = run(catalogue.INTERACTION), run(catalogue.INTERACTION, rows=4000)
    additive = run(catalogue.INTERACTION, rows=4000, strength=0)
    assert many.band_coverage < usual.band_coverage
    assert additive.aleatoric < many.aleatoric / 2
    assert additive.aleatoric == pytest.approx(0.2, rel=0.1)
