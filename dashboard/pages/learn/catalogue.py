"""The seven lessons. The tests check each claim made here against the numbers behind it."""

from dashboard.pages.learn import table_one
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
    notice=(
        "Orange is how far rows scatter around the curve; purple is how unsure the curve itself "
        "is. Add rows, and purple shrinks while orange stays near the noise that you set. Purple "
        "also swells where there are no rows: beyond the range, and in a gap if you open one."
    ),
    exercise=(
        "Set 400 rows and a range of 2.5. Then click five points along the dashed line, between "
        "x = 3 and x = 4. Which band changes there, and why do five rows among 400 matter so much?"
    ),
    answer=(
        "The curve follows your points and the purple band narrows, while the orange one keeps its "
        "width. Evidence is local: the 400 rows say little about x = 3.5, so your five are most of "
        "what the model knows there. The noise was already well measured by the other rows."
    ),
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
    notice=(
        "Each dot on the left is a mean and a variance drawn from the Normal-Inverse-Gamma (NIG), "
        "and so a whole Gaussian on the right. The average of all such Gaussians is the Student-t, "
        "which is the model's prediction. Raise ν, and the Gaussians agree on where they stand but "
        "each stays as wide as it was: the doubt about the mean goes, and the noise remains."
    ),
    exercise=(
        "Note the width w at ν = 1 and β = 2. Set ν = 4, and find the β that gives the same "
        "Student-t. What does that mean for a network that is trained on the Student-t alone?"
    ),
    answer=(
        "β = 3.2, because the Student-t sees ν and β only through β(1 + ν)/ν. The two settings "
        "predict exactly the same, yet one claims half the epistemic uncertainty of the other. So "
        "the likelihood cannot tell a network what ν should be. The next lesson shows what does."
    ),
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
        "Share of ν kept, quiet half and noisy half: "
        + "; ".join(
            f"{form.title()} **{kept['left']:.0%}** and **{kept['right']:.0%}**"
            for form, kept in result.nu_ratio.iterrows()
        )
        + ". Both are learned EviNAM."
    ),
    notice=(
        "The regulariser fines the network for claiming evidence where it errs, so raising λ "
        "lowers ν and widens the purple band, although the rows stay the same. Amini's form takes "
        "more from the noisy half, where errors are large, and so mistakes noise for a lack of "
        "knowledge. Meinert's first divides each error by the predicted noise, so the noisy half "
        "is not singled out: here it even keeps more."
    ),
    exercise=(
        "Go from 200 rows to 1600. If ν counted the rows that support a prediction, what would "
        "it do? What does it do?"
    ),
    answer=(
        "A count would grow about eightfold. The learned ν grows little, or falls: the loss is a "
        "mean over the rows, so the balance of its two terms does not depend on how many there "
        "are. λ and the length of training set ν. This is why EviNAM counts evidence by default."
    ),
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
    notice=(
        "Move B and watch the blue bar, which is what A adds. With the link after the sum, the "
        "same A adds little when B is low and a lot when B is high, so A has no contribution of "
        "its own. With the link forwarded to each feature, the curves are parallel: A adds the "
        "same whatever B is, and the total is still positive."
    ),
    exercise=(
        "Set B to 2.5, and try to bring the parameter close to zero by moving A alone. On which "
        "side can you? What does that say about the price of forwarding?"
    ),
    answer=(
        "Only on the left, where A = −3 brings it below 0.5. Forwarded, every term is positive, so "
        "the total never falls below B's own 2.58. One feature can no longer overrule another. For "
        "classes this means that no feature can rule a class out, which costs accuracy."
    ),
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
    notice=(
        "Each place in the triangle is one way to share the probability among A, B and C. Softmax "
        "must pick one place, and this far from the data it picks a corner: it is sure. The "
        "Dirichlet spreads over the whole triangle, which says “I do not know”, and gathers in a "
        "corner once you move the point among the rows of one class."
    ),
    exercise=(
        "Put the point at (0, 0), and then at (9, −8). Neither has a clear favourite. How do the "
        "two answers differ? Then try the far point with Deep Evidential Classification (DEC)."
    ),
    answer=(
        "At (0, 0) the Dirichlet is a mound inside the triangle: there is evidence, and it says "
        "that the classes overlap (aleatoric). Far away it is flat: there is none (epistemic). The "
        "dense evidential network is as sure out there as softmax, since nothing in its training "
        "teaches it about empty places. A Dirichlet lets a model say “I do not know”; it does not "
        "make it say so."
    ),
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
    notice=(
        "NAMLSS has a noise band only, so it cannot say that it has seen nothing in the middle. "
        "Learned evidence has both bands, but its purple one is about as wide in the gap as at the "
        "rows: no row there ever corrected it. Counted evidence asks how many rows support each "
        "prediction, and its purple band swells."
    ),
    exercise=(
        "Close the gap, and go from 50 rows to 800. Whose purple band shrinks as it should? Then "
        "add EnsNAM, and see in the table what its band costs."
    ),
    answer=(
        "Counted evidence's shrinks to less than half, and learned evidence's does not. EnsNAM "
        "gets its band from the disagreement of five networks, so it must train five. A tick in "
        "Table 1 says that a method gives a number, and not that the number is right."
    ),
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
        f"The purple band holds the truth in **{result.band_coverage:.0%}** of places. The noise "
        f"is put at **{result.aleatoric:.2f}**. Intervals hold "
        f"**{result.interval_coverage:.0%}** of new rows."
    ),
    notice=(
        "The truth is y = x1 + x2 + k·x1·x2, so the slope along x1 depends on x2, which no sum of "
        "one curve per feature can show. The purple band is narrow and misses the truth: it "
        "measures doubt among additive models only. The model books what it cannot see as noise, "
        "and the chequered pattern of its errors gives that away."
    ),
    exercise=(
        "Go to 4000 rows. Does the purple band now hold more of the truth? Then set k to 0. "
        "What happens to the orange band, and why?"
    ),
    answer=(
        "It holds less: more rows make the model surer of the best additive answer, which is still "
        "wrong. At k = 0 the orange band shrinks to less than half, though the real noise was 0.2 "
        "all along. The rest was the interaction. So look at the errors before you trust a band."
    ),
)

LESSONS = (UNCERTAINTIES, NIG, REGULARISER, FORWARDING, CLASSES, TABLE_ONE, INTERACTION)
