"""What an edit would do, to be read before it is kept."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from scipy import special

from evinam_core.data.columns import encode
from evinam_core.diagnostics import constants
from evinam_core.diagnostics.comparison import Difference
from evinam_core.diagnostics.constraint import cost_of_constraint
from evinam_core.diagnostics.evaluation import Evaluation, Fold
from evinam_core.errors import InputError
from evinam_core.explain.shapes import shape_at, style_of
from evinam_core.model import profile
from evinam_core.model.editing import unedited
from evinam_core.model.edits import Edit
from evinam_core.model.fitted import Fitted
from evinam_core.model.layout import Rows
from evinam_core.model.pairs import edit_changes
from evinam_core.model.protocols import GlassBox
from evinam_core.model.reshaping import has_level


@dataclass(frozen=True)
class EditReview:
    """The result of `review_edit`. ``summary`` says it in words.

    Attributes
    ----------
    rows_changed, rows : int or None
        The rows in which an edited shape has a new value, and all rows. None without ``X``.
    shift : float
        What every row gains to keep the average, on ``shape_scale``.
    cost : Difference or None
        The held-out misses with the edit (``first``) and without (``second``), and the 95% interval
        of their difference. None without an evaluation, or if no fold's model can take the edit.
    contradicted : bool
        Whether the new shape leaves the fitted one's epistemic band where there are training rows.
        That band is widened to hold at 95% for all the edited places at once.
    distance, limit : float
        How many standard deviations it strays at most, and how many that band allows.
    of_classes : bool
        Whether the model is a classifier.

    Examples
    --------
    >>> EditReview(12, 200, 0.0, None, 1.1, 2.6).contradicted
    False
    """

    rows_changed: int | None
    rows: int | None
    shift: float
    cost: Difference | None
    distance: float
    limit: float
    of_classes: bool = False

    @property
    def contradicted(self) -> bool:
        return self.distance > self.limit

    def summary(self, strong: Callable[[str], str] = str) -> list[str]:
        """A paragraph each on the rows, the data and the cost, where they are known.

        Parameters
        ----------
        strong : callable
            Marks up the first sentence of each.

        Returns
        -------
        list of str

        Examples
        --------
        >>> EditReview(12, 200, 0.0, None, 1.1, 2.6).summary()[0]
        'It changes 12 of the 200 rows.'
        """
        lines = []
        if self.rows is not None:
            lead = strong(f"It changes {self.rows_changed:,} of the {self.rows:,} rows.")
            lines.append(lead + " All rows also shift, to keep the average." * bool(self.shift))
        if self.contradicted:
            lead, how = "The data contradict it.", "farther from the fitted one than"
        else:
            lead, how = "The data do not contradict it.", "as near to the fitted one as"
        lines.append(
            f"{strong(lead)} Where there are training rows, the new shape is {how} chance allows."
        )
        if self.cost is not None:
            lines.append(cost_of_constraint(self.cost, self.of_classes, strong))
        return lines


def review_edit(
    before: GlassBox, after: GlassBox, X: Any = None, evaluation: Evaluation | None = None
) -> EditReview:
    """How many rows an edit changes, what it costs, and whether the data contradict it.

    Parameters
    ----------
    before, after : estimator
        One fitted model, without the edit and with it. Both may have earlier edits.
    X : DataFrame or array of shape (rows, features), optional
        The rows to count.
    evaluation : Evaluation, optional
        From ``evaluate``. Each fold's model gets the same edits, and predicts its held-out rows.

    Returns
    -------
    EditReview

    Examples
    --------
    >>> import pandas as pd
    >>> from evinam_core import EviNAMRegressor, evaluate
    >>> X = pd.DataFrame({"dose": np.linspace(-3, 3, 60)})
    >>> y = 2 * X["dose"] + np.random.default_rng(0).normal(0, 0.5, 60)
    >>> model = EviNAMRegressor().fit(X, y)
    >>> edited = model.edit("dose", "flat", between=(0, 3))
    >>> review = review_edit(model, edited, X, evaluate(model, X, y))
    >>> review.rows_changed, review.contradicted, review.cost.low > 0
    (30, True, True)
    """
    old, new = before.fitted_, after.fitted_
    if not np.array_equal(profile.knot_table(old), profile.knot_table(new)):
        raise InputError("before and after must be one fitted model, with different edits.")
    changed = rows = cost = None
    if X is not None:
        values = encode(after.columns_, after._features(X))
        moved = (_changes(new, values) != _changes(old, values)).any(1)
        changed, rows = int(moved.sum()), len(moved)
    if evaluation is not None:
        with suppress(InputError):
            with_it, without = (edited_evaluation(evaluation, each) for each in (after, before))
            cost = evaluation.compare(with_it, without)
    shifts = [each.layout.layer.shift if each.layout.layer else 0.0 for each in (old, new)]
    features = {edit.feature for edit in (*before.edits_, *after.edits_)}
    tests = [_against_the_band(old, new, feature) for feature in features] or [(0.0, _limit(1))]
    distance, limit = max(tests, key=lambda test: (test[0] / test[1], test[1]))
    of_classes = after.task == "classification"
    return EditReview(changed, rows, shifts[1] - shifts[0], cost, distance, limit, of_classes)


def edited_evaluation(evaluation: Evaluation, model: GlassBox) -> Evaluation:
    """The evaluation with exactly the ``model``'s edits on each fold's model.

    Its ``scores`` can be set as the edited model's ``held_out_``. They flatter an edit that was
    chosen by looking at all the rows. A fold that cannot take the edits is left out.
    """
    folds = []
    for fold in evaluation.folds:
        with suppress(InputError):
            folds.append(_edited_fold(evaluation, fold, model))
    if not folds:
        raise InputError("No fold's model can take these edits, so they cannot be scored.")
    same = len(folds) == len(evaluation.folds) and all(
        a is b for a, b in zip(folds, evaluation.folds, strict=True)
    )
    return evaluation if same else replace(evaluation, folds=tuple(folds))


def _edited_fold(evaluation: Evaluation, fold: Fold, model: GlassBox) -> Fold:
    if not hasattr(fold.model, "edits_"):
        raise InputError("The evaluation is of another kind of model.")
    own = cast(GlassBox, fold.model)
    if own.shape_scale != model.shape_scale and any(edit.value for edit in model.edits_):
        raise InputError("A value that was set means something else under another link.")
    edits = tuple(filter(None, (_as_far_as_known(edit, model, own) for edit in model.edits_)))
    if edits == own.edits_:
        return fold
    while own.edits_:
        own = own.without_edit()
    edited = own.with_edits(edits)
    return Fold.of(edited, evaluation.table, evaluation.roles, fold.split, fold.seconds)


def _as_far_as_known(edit: Edit, model: GlassBox, own: GlassBox) -> Edit | None:
    """A fold's model can lack a pair, a cycle or a rare level, and so has nothing there to edit."""
    if edit.feature in model.pairs_:
        wanted = set(model.pairs_[str(edit.feature)])
        labels = [label for label, features in own.pairs_.items() if set(features) == wanted]
        return replace(edit, feature=labels[0]) if labels else None
    fitted = own.fitted_
    if edit.feature not in fitted.names:
        return None
    if edit.levels is None:
        return edit
    term = fitted.layout.terms[fitted.index(edit.feature) - 1]
    levels = tuple(level for level in edit.levels if has_level(term, level))
    return replace(edit, levels=levels) if levels else None


def _changes(fitted: Fitted, values: Sequence[np.ndarray]) -> np.ndarray:
    """(n, 1 + J + pairs), rounded so that the same change is the same number."""
    if fitted.layout.layer is None:
        return np.zeros((len(values[0]), 1))

    def ask(rows: Rows) -> list[Any]:
        return [edit_changes(fitted.tables.pairs, rows).T]

    size = np.abs(profile.knot_table(fitted)[2:]).max() or 1.0
    return (fitted.evaluate(values, ask)[0] / size).round(10)


def _against_the_band(old: Fitted, new: Fitted, feature: Hashable) -> tuple[float, float]:
    """How far one term strays from the fitted one where it has changed, and the limit for that."""
    plain, output = unedited(new), int(new.scale == "log_odds")
    if feature in new.pairs:
        pair = plain.pairs[str(feature)]
        amounts, variance = (t.cpu().numpy() for t in profile.counted(plain).surface(pair, output))
        removed = new.pairs[str(feature)].removed > old.pairs[str(feature)].removed
        tested = (pair.counts.cpu().numpy() >= 1) & removed
        return _farthest(amounts[tested], np.sqrt(variance[tested])), _limit(tested.sum())
    index = new.index(feature)
    term = new.layout.terms[index - 1]
    earlier, change = old.layout.change_of(index), new.layout.change_of(index)
    if change is None:
        return 0.0, _limit(1)
    was = np.append(earlier.sides(change.points)[0], earlier.missing) if earlier else 0.0
    amounts, mass = change.everywhere, profile.masses(new, index, change.points)
    tested = (mass > 0) & ~np.isclose(amounts, was, rtol=1e-9, atol=0)
    if not tested.any():
        return 0.0, _limit(1)
    values = np.append(change.points.repeat(3), np.nan)[tested]
    spread = shape_at(plain, index, values, output)["epistemic"].to_numpy()
    count = len(np.unique(values))
    if style_of(term) == "curve":
        # A straight shape's band pinches to nothing where it crosses zero, which says where the
        # shape was centred, and not how well it is known.
        typical = shape_at(plain, index, term.knots, output)["epistemic"].median()
        spread = np.maximum(spread, constants.LEAST_BAND_SHARE * typical)
        count = min(count, constants.PLACES_ON_A_CURVE)
    # A shape is known only up to a constant, which the intercept takes.
    gaps = np.minimum(np.abs(amounts), np.abs(amounts - mass @ amounts))
    return _farthest(gaps[tested], spread), _limit(count)


def _farthest(gaps: np.ndarray, spread: np.ndarray) -> float:
    return float((np.abs(gaps) / spread.clip(min=1e-100)).max(initial=0))


def _limit(count: int) -> float:
    """Bonferroni's, for so many places."""
    return float(-special.ndtri(constants.SIGNIFICANCE_LEVEL / 2 / max(count, 1)))
