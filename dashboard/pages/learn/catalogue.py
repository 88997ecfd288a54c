"""The seven lessons. The tests check each claim made here against the numbers behind it."""

from dashboard.pages.learn import answers, notices, table_one
from dashboard.pages.learn.controls import Clicks, OneOf, Slider, SomeOf, steps
from dashboard.pages.learn.lesson import Lesson
from evinam_core.lessons import (
    classes,
    forwarding,
    interaction,
    methods,
    nig,
    regulariser,
    uncertainty,
)
from evinam_core.plots.lessons import classes as classes_plot
from evinam_core.plots.lessons import forwarding as forwarding_plot
from evinam_core.plots.lessons import interaction as interaction_plot
from evinam_core.plots.lessons import methods as methods_plot
from evinam_core.plots.lessons import nig as nig_plot
from evinam_core.plots.lessons import regulariser as regulariser_plot
from evinam_core.plots.lessons import uncertainty as uncertainty_plot

UNCERTAINTIES = Lesson(
    name="doubt",
    title="Two doubts",
    question="Which kind of doubt does more data remove?",
    controls={
        "rows": Slider("Rows", (10, 20, 50, 100, 200, 400, 800, 1600, 3200), 50),
        "noise": Slider("Noise (standard deviation)", steps(1, 12, 1), 8),
        "gap": Slider("Width of a gap around 0", steps(0, 3.5, 0.5), 0),
        "limit": Slider("Range of x, either side of 0", steps(2, 4, 0.5), 3.5),
        "points": Clicks("Your points"),
    },
    run=uncertainty.run,
    figure=uncertainty_plot.figure,
    reading=lambda result: (
        f"At the rows of y = x³ + noise, orange is **{result.aleatoric:.1f}** and purple is "
        f"**{result.epistemic:.1f}**. Click to add a point, and again to remove it."
    ),
    notice=notices.uncertainties,
    exercise=(
        "Set 400 rows and a range of 2.5. Then click five points along the dashed line, between "
        "x = 3 and x = 4. Which band changes there, and why do five rows among 400 matter so much?"
    ),
    answer=answers.uncertainties,
)

NIG = Lesson(
    name="nig",
    title="The NIG",
    question="How can four numbers say “I am unsure which Gaussian this is”?",
    controls={
        "gamma": Slider("γ, the predicted mean", steps(-3, 3, 0.5), 0),
        "nu": Slider("ν, the evidence for the mean", (0.1, 0.25, 0.5, 1, 2, 4, 10, 30, 100), 1),
        "alpha": Slider("α, the evidence for the variance", (1.1, 1.5, 2, 3, 4, 6, 8, 12), 3),
        "beta": Slider("β, the scale of the variance", (0.5, 1, 1.6, 2, 3.2, 4, 6, 8, 12), 2),
    },
    run=nig.run,
    figure=nig_plot.figure,
    reading=lambda result: (
        f"The Student-t has the width w = **{result.width:.2f}** and **{result.degrees:g}** "
        f"degrees of freedom. The epistemic uncertainty 1/√ν is **{result.epistemic:.2f}**."
    ),
    notice=notices.gaussians,
    exercise=(
        "Note the width w at ν = 1 and β = 2. Set ν = 4, and find the β that gives the same "
        "Student-t. What does that mean for a network that is trained on the Student-t alone?"
    ),
    answer=answers.gaussians,
)

REGULARISER = Lesson(
    name="penalty",
    title="The regulariser",
    question="If the data cannot fix the evidence ν, what does?",
    controls={
        "weight": Slider("λ, the regulariser's weight", (0, 0.001, 0.003, 0.01, 0.03, 0.1), 0.01),
        "contrast": Slider("Noise on the right ÷ on the left", steps(1, 8, 1), 6),
        "rows": Slider("Rows", (200, 400, 800, 1600), 800),
    },
    run=regulariser.run,
    figure=regulariser_plot.figure,
    reading=lambda result: (
        "Share of ν kept, left half and right half: "
        + "; ".join(
            f"{form.title()} **{kept['left']:.0%}** and **{kept['right']:.0%}**"
            for form, kept in result.nu_ratio.iterrows()
        )
        + ". Both are learned EviNAM."
    ),
    notice=notices.regulariser,
    exercise=(
        "Go from 200 rows to 1600. If ν counted the rows that support a prediction, what would "
        "it do? What does it do?"
    ),
    answer=answers.regulariser,
)

FORWARDING = Lesson(
    name="forward",
    title="Forwarding",
    question="A variance must be positive. Can its features' contributions still add up?",
    controls={
        "a": Slider("Feature A's output", steps(-3, 3, 0.5), 2),
        "b": Slider("Feature B's output", steps(-2.5, 2.5, 0.5), -2),
        "link": OneOf(
            "The link φ that makes it positive",
            {"softplus": "softplus", "exp": "exp", "elu": "ELU + 1"},
            "softplus",
        ),
    },
    run=forwarding.run,
    figure=forwarding_plot.figure,
    reading=lambda result: (
        f"Here A adds **{result.chosen.at['sum', 'adds']:+.2f}** with the link after the sum "
        f"(Eq. 6), and **{result.chosen.at['feature', 'adds']:+.2f}** with it forwarded (Eq. 8)."
    ),
    notice=notices.forwarding,
    exercise=(
        "Set B to 2.5, and try to bring the parameter below 1 by moving A alone. On which "
        "side can you? What does that say about the price of forwarding?"
    ),
    answer=answers.forwarding,
)

CLASSES = Lesson(
    name="classes",
    title="Classes",
    question="What should a classifier say about a point unlike any it has seen?",
    controls={
        "x1": Slider("The point's x1", steps(-9, 9, 1), 9),
        "x2": Slider("The point's x2", steps(-9, 9, 1), -8),
        "rows": Slider("Rows per class", (10, 30, 100, 300), 100),
        "method": OneOf(
            "Evidence from",
            {name: methods.COMPARED[name] for name in ("evinam", "learned")}
            | {"dec": "DEC, dense"},
            "evinam",
        ),
    },
    run=classes.run,
    figure=classes_plot.figure,
    reading=lambda result: (
        f"A softmax network is **{result.table['softmax'].max():.1%}** sure. The Dirichlet has "
        f"α = (**{', '.join(f'{alpha:,.1f}' for alpha in result.table['alpha'])}**) and an "
        f"epistemic uncertainty of **{result.epistemic:.2f}**."
    ),
    notice=notices.classes,
    exercise=(
        "With counted evidence, put the point at (0, 0), and then at (9, −8). How do the two "
        "Dirichlets differ? Then try the far point with Deep Evidential Classification (DEC)."
    ),
    answer=answers.classes,
)

TABLE_ONE = Lesson(
    name="methods",
    title="Table 1, live",
    question="Which methods notice a gap in the data, and at what cost?",
    controls={
        "methods": SomeOf(
            "Methods",
            methods.COMPARED,
            ("namlss", "learned", "evinam"),
            table_one.ABOUT,
        ),
        "rows": Slider("Rows", (50, 100, 200, 400, 800), 200),
        "gap": Slider("Width of the gap", steps(0, 5, 1), 4),
    },
    run=methods.run,
    figure=methods_plot.figure,
    reading=table_one.reading,
    notice=notices.methods,
    exercise=(
        "Pick both kinds of EviNAM, close the gap, and go from 50 rows to 800. Whose purple band "
        "shrinks as it should? Then add EnsNAM, and see in the table what its band costs."
    ),
    answer=answers.methods,
    extra=table_one.show,
)

INTERACTION = Lesson(
    name="blind",
    title="Sure and wrong",
    question="Can a model be very sure of its curve, and wrong?",
    controls={
        "strength": Slider("Strength k of the interaction", steps(0, 2, 0.25), 1.5),
        "rows": Slider("Rows", (100, 250, 500, 1000, 2000, 4000), 500),
        "x2": Slider("Slice at x2", steps(-0.9, 0.9, 0.1), 0.8),
    },
    run=interaction.run,
    figure=interaction_plot.figure,
    reading=lambda result: (
        f"Over all slices, purple holds the truth at **{result.band_coverage:.0%}** of places. "
        f"The noise is put at **{result.aleatoric:.2f}**. Intervals hold "
        f"**{result.interval_coverage:.0%}** of new rows."
    ),
    notice=notices.blind_spot,
    exercise=(
        "At k = 1.5, go from 500 rows to 4000. Does the purple band now hold more of the truth? "
        "Then set k to 0. What happens to the orange band, and why?"
    ),
    answer=answers.blind_spot,
)

LESSONS = (UNCERTAINTIES, NIG, REGULARISER, FORWARDING, CLASSES, TABLE_ONE, INTERACTION)
