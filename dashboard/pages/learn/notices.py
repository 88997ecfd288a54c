"""Each lesson's "What to notice", worded from the numbers of the figure on show."""

import numpy as np
import pandas as pd

from evinam_core.lessons import interaction, nig
from evinam_core.lessons.classes import CLASSES, ClassEvidence
from evinam_core.lessons.fits import holds_truth
from evinam_core.lessons.forwarding import LIMIT, Forwarded
from evinam_core.lessons.methods import Comparison
from evinam_core.lessons.regulariser import Regularised
from evinam_core.lessons.uncertainty import CubicFit

# Ratios at which the eye sees two heights differ, and a band swell.
_DIFFERS, _SWELLS = 1.25, 1.5
# A band that holds the truth at this share of places is doing its job on one sample.
_MOSTLY = 0.75
_SURE = 0.95
# In standard deviations of a class's cloud.
_FAR = 2.0


def uncertainties(result: CubicFit) -> str:
    said = ["Orange is how far rows scatter around the curve; purple is how unsure the curve is."]
    ratio = result.aleatoric / result.noise
    if ratio > _DIFFERS:
        said.append(
            f"Orange is {ratio:.1f} times the noise that you set: what the curve does not follow "
            "counts as noise too."
        )
    elif ratio < 1 / _DIFFERS:
        said.append("Orange is below the noise that you set: these rows lie close to the curve.")
    else:
        said.append("Orange is near the noise that you set, and more rows shrink only purple.")
    table = result.table.set_index("x")
    if result.gap:
        swell = table.at[0, "epistemic"] / result.epistemic
        verb = "swells" if swell >= _SWELLS else "hardly changes" if swell > 1 else "does not grow"
        said.append(f"In the gap, purple {verb} (×{swell:.1f}).")
    x = pd.concat([result.rows["x"], result.added["x"]])
    held, inside = holds_truth(table), (table.index >= x.min()) & (table.index <= x.max())
    said.append(f"Purple holds the truth at {held[inside].mean():.0%} of places within the rows")
    if inside.all():
        said[-1] += "."
    else:
        beyond = held[~inside].mean()
        warning = ", where it warns but cannot promise" if beyond < _MOSTLY else ""
        said[-1] += f", and at {beyond:.0%} beyond them{warning}."
    return " ".join(said)


def gaussians(result: nig.NIGPrior) -> str:
    widened = result.y_limit > nig.Y_LIMIT or result.variance_limit > nig.VARIANCE_LIMIT
    return (
        "Each dot on the left is a mean and a variance drawn from the Normal-Inverse-Gamma (NIG), "
        "and so a whole Gaussian on the right. The average of all such Gaussians is the Student-t, "
        "which is the model's prediction. The higher ν, the more the Gaussians agree on where they "
        "stand, but each stays as wide: the doubt about the mean goes, and the noise remains."
    ) + (f" The axes have widened to hold all {nig.DRAWS} draws." if widened else "")


def regulariser(result: Regularised) -> str:
    fine = "The regulariser fines the network for claiming evidence where it errs."
    if not result.weight:
        return f"{fine} At λ = 0 there is no fine, so both sides show the same fit. Raise λ."
    if (result.nu_ratio < 1 / _DIFFERS).any(axis=None):
        effect = "That lowers ν and widens the purple band, although the rows stay the same."
    else:
        effect = "At this λ the fine is too small to take much of ν."
    if result.contrast == 1:
        return f"{fine} {effect} Neither half is noisier: add noise on the right to part the forms."
    amini, meinert = (_takes(result.nu_ratio.loc[form]) for form in ("amini", "meinert"))
    mistake = ", and so mistakes noise for a lack of knowledge" if "noisy" in amini else ""
    return (
        f"{fine} {effect} Amini's form fines the plain error: here it takes {amini}{mistake}. "
        f"Meinert's first divides each error by the predicted noise: here it takes {meinert}."
    )


def _takes(kept: pd.Series) -> str:
    # Rounded as in the line under the figure, so that the reader can see the difference there.
    quiet, noisy = kept[["left", "right"]].round(2)
    if max(quiet, noisy) <= _DIFFERS * min(quiet, noisy) or min(quiet, noisy) >= 1:
        return "about as much from each half"
    return f"more from the {'noisy' if noisy < quiet else 'quiet'} half"


def forwarding(result: Forwarded) -> str:
    if not result.a:
        return "At 0, A adds nothing on either side, so each pair of curves is one. Move A."
    after_sum = result.table.loc[result.table["link_at"] == "sum", "adds"]
    return (
        "Move B and watch the blue bar, which is what A adds. With the link after the sum, the "
        f"same A adds {after_sum.iloc[0]:+.2f} at B = {-LIMIT:g} and {after_sum.iloc[-1]:+.2f} at "
        f"B = {LIMIT:g}, so A has no contribution of its own. With the link forwarded to each "
        f"feature, the curves are parallel: A adds {result.chosen.at['feature', 'adds']:+.2f} "
        "whatever B is, and the total is still positive."
    )


def classes(result: ClassEvidence) -> str:
    softmax = result.table.set_index("class")["softmax"]
    if softmax.max() >= _SURE:
        pick = f"the corner of {softmax.idxmax()}: it is sure"
    else:
        pick = f"one that gives {softmax.idxmax()} {softmax.max():.0%}"
    far = np.hypot(*(result.rows[["x1", "x2"]].to_numpy() - result.point).T).min() > _FAR
    return (
        "Each place in the triangle is one way to share the probability among A, B and C. "
        f"{'The point is far from every row. ' if far else ''}Softmax must pick one place, and "
        f"picks {pick}. The Dirichlet {dirichlet(result)}."
    )


def dirichlet(result: ClassEvidence) -> str:
    """How the Dirichlet lies on the triangle, and what that means."""
    if result.epistemic >= 0.5:
        return "spreads widely, which says “I have little evidence”"
    evidence = (result.table["alpha"].to_numpy() - 1).clip(0)
    mode = evidence / evidence.sum()
    if mode.max() >= 0.85:
        name = CLASSES[mode.argmax()]
        return f"gathers in the corner of {name}, which says “I have evidence for {name}”"
    if mode.min() < 0.05:
        first, second = np.delete(CLASSES, mode.argmin())
        return f"lies along one edge, which says “{first} and {second} overlap here”"
    return "is a mound inside the triangle, which says “the classes overlap here”"


def methods(result: Comparison) -> str:
    shown = result.summary.dropna(subset="fit_seconds").set_index("title")
    if shown.empty:
        return "These are the rows alone. Pick a method to see what it makes of them."
    ratio = shown["gap_ratio"]
    said = []
    if len(blind := ratio.index[ratio.isna()]):
        said.append(f"No purple band, so no way to say “I have seen nothing here”: {_bold(blind)}.")
    if not result.gap:
        return " ".join([*said, "There is no gap to notice. Open one, and watch the middle."])
    if len(flat := ratio.index[ratio < _SWELLS]):
        said.append(f"Purple grows little or not at all in this gap: {_bold(flat)}.")
    if len(swollen := ratio.index[ratio >= _SWELLS]):
        said.append(f"Purple swells in the gap: {_bold(swollen)}.")
    by_name = result.summary["gap_ratio"]
    if by_name["learned"] < _SWELLS:
        said.append("No row in the gap ever corrects learned evidence.")
    if by_name["evinam"] >= _SWELLS:
        said.append("Counted evidence asks how many rows support each prediction.")
    elif by_name["evinam"] < _SWELLS:
        said.append("Counted evidence finds support in the rows on either side: widen the gap.")
    return " ".join(said)


def _bold(titles: pd.Index) -> str:
    # Titles have commas of their own.
    return "; ".join(f"**{title}**" for title in titles)


def blind_spot(result: interaction.AdditiveSlice) -> str:
    held = holds_truth(result.table).mean()
    on_slice = f"On this slice the purple band holds the truth at {held:.0%} of places"
    if not result.strength:
        return (
            "At k = 0 the truth is y = x1 + x2, which a sum of one curve per feature can show. "
            f"{on_slice}, and the errors have no pattern. Raise k."
        )
    if held >= _MOSTLY:
        reason = ", as its slope is close to the average one. Try a slice further out, or raise k."
    else:
        reason = ": it measures doubt among additive models only."
    rows = result.rows
    if rows["error"].corr(rows["x1"] * rows["x2"]) >= 0.5:
        pattern = "and the chequered pattern of its errors gives that away"
    else:
        pattern = "though at this k the real noise all but hides it"
    return (
        "The truth is y = x1 + x2 + k·x1·x2, so the slope along x1 depends on x2, which no sum of "
        f"one curve per feature can show. {on_slice}{reason} The model books what it cannot see as "
        f"noise, {pattern}."
    )
