"""What to notice, and each answer, is true of the figure at the ends of every control."""

from functools import partial

import numpy as np
import pytest

from dashboard.pages.learn import answers, catalogue
from dashboard.pages.learn.controls import OneOf, Slider


def at_the_ends(lesson, *more, only=None):
    """Run a test as the lesson opens, at each control's ends, and at ``more`` settings."""
    changes = [{}, *more]
    for name, control in lesson.controls.items():
        if isinstance(control, Slider | OneOf) and (only is None or name in only):
            options = list(control.options)
            ends = options if isinstance(control, OneOf) else (options[0], options[-1])
            changes += [{name: value} for value in ends if value != control.default]
    runs = [partial(lesson.run, **lesson.defaults | change) for change in changes]
    return pytest.mark.parametrize("run", runs, ids=list(map(str, changes)))


def held(table):
    half = table["epistemic_half_width"]
    return table["truth"].between(table["prediction"] - half, table["prediction"] + half).mean()


@at_the_ends(
    catalogue.UNCERTAINTIES,
    {"rows": 10, "noise": 1},
    {"gap": 0.5},
    {"points": ((-4.5, -75), (4.5, 75))},
)
def test_the_cubic(run):
    result = run()
    said, table = catalogue.UNCERTAINTIES.notice(result), result.table
    ratio = result.aleatoric / run.keywords["noise"]
    assert ("near the noise" in said) == (0.8 <= ratio <= 1.25)
    assert (f"{ratio:.1f} times the noise" in said) == (ratio > 1.25)
    middle = table.loc[table["x"] == 0, "epistemic"].item()
    assert ("swells" in said) == (run.keywords["gap"] > 0 and middle >= 1.5 * result.epistemic)
    x = np.r_[result.rows["x"], result.added["x"]]
    inside = table["x"].between(x.min(), x.max())
    assert f"{held(table[inside]):.0%} of places within" in said
    assert (f"{held(table[~inside]):.0%} beyond" in said) == (not inside.all())


@at_the_ends(catalogue.UNCERTAINTIES, only=("noise", "gap"))
def test_five_points_beyond_the_range_narrow_purple_there(run):
    before, after = (
        run(rows=400, limit=2.5, points=points).table.set_index("x").loc[3.5]
        for points in ((), answers.ON_THE_CUBIC)
    )
    assert after["prediction"] == pytest.approx(45, abs=6)
    assert after["epistemic"] < 0.7 * before["epistemic"]
    assert after["aleatoric"] == pytest.approx(before["aleatoric"], rel=0.1)
    assert f"{before['epistemic']:.1f} to {after['epistemic']:.1f}" in answers.uncertainties(run)


@at_the_ends(catalogue.NIG, {"alpha": 1.1, "beta": 12}, {"alpha": 1.1, "beta": 12, "nu": 0.1})
def test_every_draw_is_on_the_chart_and_two_nigs_give_one_student_t(run):
    result = run()
    layout = catalogue.NIG.figure(result).layout
    assert result.draws["mean"].between(*layout.xaxis.range).all()
    assert result.draws["variance"].between(*layout.yaxis.range).all()
    usual = (layout.xaxis.range, layout.yaxis.range) == ((-5, 5), (0, 4))
    assert ("widened" in catalogue.NIG.notice(result)) != usual

    first, second = run(nu=1, beta=2), run(nu=4, beta=3.2)
    assert (second.width, second.degrees) == pytest.approx((first.width, first.degrees))
    assert second.epistemic == first.epistemic / 2
    assert f"w = {first.width:.2f}" in answers.gaussians(run)


@at_the_ends(catalogue.REGULARISER, {"weight": 0.001})
def test_the_regulariser(run):
    result = run()
    said, kept = catalogue.REGULARISER.notice(result), result.nu_ratio.round(2)
    assert ("lowers ν" in said) == (kept.min(axis=None) < 0.8)
    for form, words in zip(("amini", "meinert"), said.partition("Meinert's")[::2], strict=True):
        quiet, noisy = kept.loc[form]
        uneven = run.keywords["contrast"] > 1
        assert ("more from the noisy" in words) == (uneven and quiet > 1.25 * noisy)
        assert ("more from the quiet" in words) == (uneven and noisy > 1.25 * quiet)


@at_the_ends(catalogue.REGULARISER, only=("weight", "contrast"))
def test_learned_evidence_does_not_count_rows(run):
    few, many = (run(rows=rows).table.groupby("form")["nu"].median() for rows in (200, 1600))
    assert (many < 3 * few).all()
    assert f"{few['amini']:.2f} to {many['amini']:.2f} with Amini" in answers.regulariser(run)


@at_the_ends(catalogue.FORWARDING, {"a": 0})
def test_forwarding(run):
    phi = {
        "softplus": lambda x: np.log1p(np.exp(x)),
        "exp": np.exp,
        "elu": lambda x: x + 1 if x > 0 else np.exp(x),
    }[run.keywords["link"]]
    a, said = run.keywords["a"], catalogue.FORWARDING.notice(run())
    assert ("adds nothing" in said) == (a == 0)
    for words in (f"{phi(a + 3) - phi(3):+.2f} at B = 3", f"{phi(a) - phi(0):+.2f} whatever"):
        assert (words in said) == (a != 0)
    lowest = run(a=-3, b=2.5).chosen["with_a"]
    assert lowest["sum"] < 1 < phi(2.5) < lowest["feature"]
    assert f"from {phi(2.5):.2f} to {phi(-0.5):.2f}" in answers.forwarding(run)


@at_the_ends(
    catalogue.CLASSES, {"x1": 0, "x2": 0, "rows": 300}, {"x1": 0, "x2": 2}, {"x1": 0, "x2": -2}
)
def test_the_triangle(run):
    result = run()
    said, density = catalogue.CLASSES.notice(result), result.density.to_numpy()
    assert ("it is sure" in said) == (result.table["softmax"].max() >= 0.95)
    assert ("far from every row" in said) == (run.keywords["x1"] != 0)
    # The triangle covers half of the grid.
    assert ("spreads" in said) == (2 * (density > 0.1).mean() > 0.6)
    peak = result.density.stack().idxmax()
    assert ("gathers in the corner" in said) == ("spreads" not in said and np.hypot(*peak) > 0.8)


@at_the_ends(catalogue.CLASSES, only=("rows",))
def test_only_dec_claims_evidence_far_away(run):
    middle, far, dense = answers.classes(run).replace("Out there", "At (9").split("At (9")
    assert ("mound" in middle) == (run.keywords["rows"] > 10)
    assert "spreads widely" in far
    assert "gathers in the corner" in dense


@at_the_ends(catalogue.TABLE_ONE, {"rows": 50, "gap": 1}, {"methods": ()}, {"methods": ("nam",)})
def test_table_1(run):
    result = run()
    said = catalogue.TABLE_ONE.notice(result)
    swollen = said.partition("swells in the gap:")[2]
    for method in result.summary.itertuples():
        assert (f"**{method.title}**" in swollen) == (method.gap_ratio >= 1.5)
        assert method.Index in run.keywords["methods"] or f"**{method.title}**" not in said
    assert ("no gap" in said) == (run.keywords["gap"] == 0)
    drawn = catalogue.TABLE_ONE.figure(result).data
    assert any(np.array_equal(trace.y, result.rows["y"]) for trace in drawn)


@at_the_ends(catalogue.INTERACTION, {"x2": 0}, {"strength": 0.25, "rows": 100})
def test_the_slice(run):
    result = run()
    said, rows = catalogue.INTERACTION.notice(result), result.rows
    assert f"holds the truth at {held(result.table):.0%}" in said
    assert ("additive models only" in said) == (held(result.table) < 0.75)
    pattern = rows["error"].corr(rows["x1"] * rows["x2"])
    assert ("chequered" in said) == (pattern >= 0.5)
    assert ("no pattern" in said) == (abs(pattern) < 0.1)
