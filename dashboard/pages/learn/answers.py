"""The exercises' answers. Each does its exercise, and quotes the numbers that the reader will see.

``run`` is the lesson at the settings on show, and takes those that the exercise changes.
"""

from dashboard.pages.learn import notices
from dashboard.pages.learn.lesson import Run
from evinam_core.lessons.interaction import NOISE

ON_THE_CUBIC = ((3, 25), (3.25, 35), (3.5, 45), (3.75, 55), (4, 65))


def uncertainties(run: Run) -> str:
    before, after = (
        run(rows=400, limit=2.5, points=points).table.set_index("x").loc[3.5]
        for points in ((), ON_THE_CUBIC)
    )
    purple, orange = (
        f"from {before[kind]:.1f} to {after[kind]:.1f}" for kind in ("epistemic", "aleatoric")
    )
    return (
        f"The curve follows the points, and the purple band narrows. With five from (3, 25) to "
        f"(4, 65), purple at x = 3.5 goes {purple}, and orange {orange}. Evidence is local: the "
        "400 rows say little about x = 3.5, so your five are most of what the model knows there. "
        "The noise was already well measured by the other rows."
    )


def gaussians(run: Run) -> str:
    return (
        f"β = 3.2 gives w = {run(nu=4, beta=3.2).width:.2f} again, because the Student-t sees ν "
        "and β only through β(1 + ν)/ν. The two settings predict exactly the same, yet one claims "
        "half the epistemic uncertainty of the other. So the likelihood cannot tell a network what "
        "ν should be. The next lesson shows what does."
    )


def regulariser(run: Run) -> str:
    few, many = (run(rows=rows).table.groupby("form")["nu"].median() for rows in (200, 1600))
    amini, meinert = (f"from {few[form]:.2f} to {many[form]:.2f}" for form in ("amini", "meinert"))
    return (
        f"A count would grow eightfold. The median of the learned ν goes {amini} with Amini's "
        f"form, and {meinert} with Meinert's. The loss is a mean over the rows, so the balance of "
        "its two terms does not depend on how many there are. λ and the length of training set ν. "
        "This is why EviNAM counts evidence by default."
    )


def forwarding(run: Run) -> str:
    after_sum = run(a=-3, b=2.5).chosen.loc["sum"]
    own = f"{after_sum['without']:.2f}"
    return (
        f"Only on the left, where A = −3 brings it from {own} to {after_sum['with_a']:.2f}. "
        f"Forwarded, every term is positive, so the total never falls below B's own {own}. One "
        "feature can no longer overrule another. For classes this means that no feature can rule a "
        "class out, which costs accuracy."
    )


def classes(run: Run) -> str:
    middle, far, dense = (
        notices.dirichlet(run(x1=x1, x2=x2, method=method))
        for x1, x2, method in ((0, 0, "evinam"), (9, -8, "evinam"), (9, -8, "dec"))
    )
    return (
        f"At (0, 0) the Dirichlet {middle}. At (9, −8) it {far}. Overlap is aleatoric, and a lack "
        f"of evidence is epistemic. Out there DEC's {dense}, since nothing in its training teaches "
        "it about empty places. A Dirichlet lets a model say “I do not know”; it does not make it "
        "say so."
    )


def methods(run: Run) -> str:
    few, many = (
        run(methods=("learned", "evinam"), gap=0, rows=rows).table.groupby("method")["epistemic"]
        for rows in (50, 800)
    )
    counted, learned = (
        f"from {few.median()[name]:.1f} to {many.median()[name]:.1f}"
        for name in ("evinam", "learned")
    )
    return (
        f"Counted evidence's: its median goes {counted}, while learned evidence's goes {learned}. "
        "EnsNAM gets its band from the disagreement of five networks, so it must train five. A "
        "tick in Table 1 says that a method gives a number, and not that the number is right."
    )


def blind_spot(run: Run) -> str:
    few, many, additive = (
        run(strength=k, rows=rows) for k, rows in ((1.5, 500), (1.5, 4000), (0, 4000))
    )
    return (
        f"It holds less, {many.band_coverage:.0%} of all places against {few.band_coverage:.0%}: "
        "more rows make the model surer of the best additive answer, which is still wrong. At "
        f"k = 0 the noise is put at {additive.aleatoric:.2f} and not {many.aleatoric:.2f}, though "
        f"the real noise was {NOISE:g} all along. The rest was the interaction. So look at the "
        "errors before you trust a band."
    )
