"""The verdict on a batch in words, for the page, the report and the command. All is plain text."""

from dataclasses import dataclass

import pandas as pd

from evinam_core.diagnostics.batch import BatchVerdict
from evinam_core.diagnostics.batch_scores import Measure
from evinam_core.text.formatting import (
    common_place,
    format_number,
    format_percent,
    format_units,
    last_place,
    listed,
    shorten,
)
from evinam_core.text.units import NO_UNITS, Units

_MOST_PARTS = 8
_CHANGES = {
    "worse": "Worse, beyond chance",
    "better": "Better, beyond chance",
    "slight": "Beyond chance, but small",
    "within chance": "Within chance",
}
_QUALIFIERS = {"slight": ", a small change", "within chance": ", which is within chance"}
_AVERAGES = {
    "target": "The average prediction",
    "log": "The average prediction (a geometric mean, since effects multiply)",
    "log_odds": "The chance of “{}” at the rows' average log-odds",
    "probability": "The chance of “{}” at the rows' average evidence",
}


@dataclass(frozen=True)
class BatchText:
    """Sentences and tables on a ``verdict``, for a model of this ``target``."""

    verdict: BatchVerdict
    target: str
    units: Units = NO_UNITS

    @property
    def headline(self) -> str:
        """The verdict, in one sentence."""
        verdict, status = self.verdict, self.verdict.status
        if status == "worse" and verdict.tested_error is None:
            return "The model does worse on these rows than it expects."
        if status == "worse":
            return "The model has got worse on these rows."
        if status == "too few":
            return "There is too little here for a verdict."
        if status == "shifted":
            held = ", but the model is not clearly worse on them" * bool(verdict.measures)
            return f"These rows differ from the training rows{held}."
        if verdict.measures:
            return "The model is not clearly worse on these rows, and no column has shifted."
        return "No column has shifted in these rows."

    @property
    def grounds(self) -> list[str]:
        """The few sentences that the headline rests on."""
        verdict = self.verdict
        told = [each for each in verdict.measures if each.change == "worse" or each.name == "error"]
        told.sort(key=lambda each: each.change != "worse")
        sentences = [self._on(each) for each in told] or [self._unscored()]
        return sentences + [self.shifts] * bool(self.shifts)

    @property
    def shifts(self) -> str:
        """What is unlike training, if anything is."""
        verdict = self.verdict
        if names := [shorten(each.name, 40) for each in verdict.shifted]:
            have = "column has" if len(names) == 1 else "columns have"
            return f"{len(names):,} {have} shifted: {listed(names, 4)}."
        return "More rows are flagged than chance explains." * verdict.too_many_flags

    @property
    def cautions(self) -> list[str]:
        """What the numbers assume."""
        verdict = self.verdict
        if not verdict.measures:
            return [
                "The expected error assumes that the columns still relate to the target as in "
                "training, which only true values can show."
            ]
        cautions = ["If the model was trained on any of these rows, these scores flatter it."]
        if verdict.tested_error is None:
            cautions.append("It carries no held-out scores, so its own uncertainty is the measure.")
        if unseen := verdict.unseen_class_rows:
            cautions.append(
                f"Rows of a class that training lacked count as wrong ({unseen:,} of them)."
            )
        return cautions

    @property
    def average(self) -> str:
        """How the average prediction has moved, and the column that accounts for most of it."""
        change = self.verdict.average
        what = _AVERAGES[change.scale].format(change.target_class)
        before, after = (self._level(each) for each in (change.before, change.after))
        if before == after:
            return f"{what} is {after}, as in training."
        name, part = next(iter(change.parts.items()))
        return (
            f"{what} is {after}, against {before} in training. The largest part of the change, "
            f"{self._part(part)}, comes from {shorten(name, 40)}."
        )

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each measure."""
        reference = "Expected" if self.verdict.tested_error is None else "When tested"
        rows = [
            (
                self._label(each),
                self._value(each, each.value),
                " to ".join(self._value(each, end) for end in each.interval or ()),
                self._reference(each),
                _CHANGES[each.change],
            )
            for each in self.verdict.measures
        ]
        return pd.DataFrame(
            rows, None, ["Score", "These rows", "95% interval", reference, "Change"]
        )

    @property
    def parts(self) -> pd.DataFrame:
        """What each column accounts for in the change of the `average`, and then the total."""
        parts, shifted = self.verdict.average.parts, {each.name for each in self.verdict.shifted}
        rows = [(name, part, "Yes" * (name in shifted)) for name, part in parts.items()]
        if len(rest := rows[_MOST_PARTS:]) > 1:
            others = (f"{len(rest):,} others", sum(part for _, part, _ in rest), "")
            rows = [*rows[:_MOST_PARTS], others]
        rows.append(("All together", sum(parts.values()), ""))
        cells = [(name, self._part(part), moved) for name, part, moved in rows]
        table = pd.DataFrame(cells, None, ["Column", "Part of the change", "Shifted"])
        return table if shifted else table.drop(columns="Shifted")

    @property
    def _of_classes(self) -> bool:
        return self.verdict.average.target_class is not None

    def _unscored(self) -> str:
        verdict = self.verdict
        why = "There are no true values"
        if verdict.targets:
            why = "There are too few independent true values to score"
        if verdict.targets and verdict.unseen_class_rows == verdict.targets:
            why = "No true value is one of the model's classes"
        expected = self._error(verdict.expected_error)
        what = f"{expected} wrong answers" if self._of_classes else f"an average miss of {expected}"
        tested = verdict.tested_error
        against = "" if tested is None else f", against {self._error(tested)} when tested"
        return f"{why}. The model's own uncertainty expects {what}{against}."

    def _on(self, measure: Measure) -> str:
        value, reference = (self._value(measure, v) for v in (measure.value, measure.reference))
        when = "expected" if self.verdict.tested_error is None else "when tested"
        against = f"against {reference} {when}{_QUALIFIERS.get(measure.change, '')}"
        if measure.name == "bias":
            side = "high" if measure.value > 0 else "low"
            size = self._value(measure, abs(measure.value)).replace("+", "", 1)
            what = "Its predictions"
            if self._of_classes:
                what = f"Its chances of “{measure.target_class}”"
            return f"{what} are {size} too {side} on average."
        if measure.name == "coverage":
            level = format_percent(self.verdict.confidence_level)
            return f"Its {level} intervals hold {value} of the true values, {against}."
        if measure.name == "error" and self._of_classes:
            return f"{value} of its answers are wrong, {against}."
        names = {
            "error": "average miss",
            "brier": "Brier score",
            "calibration": "calibration error",
        }
        return f"Its {names[measure.name]} is {value}, {against}."

    def _label(self, measure: Measure) -> str:
        of_class = f" in the chance of “{measure.target_class}”" * self._of_classes
        return {
            "error": "Wrong answers" if self._of_classes else "Average miss (MAE)",
            "brier": "Error of the chances (Brier)",
            "bias": f"Bias{of_class} (predicted − true)",
            "coverage": f"Inside the {format_percent(self.verdict.confidence_level)} interval",
            "calibration": "Calibration error",
        }[measure.name]

    def _reference(self, measure: Measure) -> str:
        # Held-out scores have a bias only for skewed targets.
        if measure.name == "bias" and not measure.reference:
            return "taken as 0"
        return self._value(measure, measure.reference)

    def _value(self, measure: Measure, value: float) -> str:
        if measure.name == "error":
            return self._error(value)
        if measure.name == "bias" and self._of_classes:
            return f"{format_number(100 * value, 2, signed=True)} points"
        if measure.name == "bias":
            return self.units.plain(self.target, format_number(value, signed=True))
        return format_number(value) if measure.name == "brier" else format_percent(value)

    def _error(self, value: float) -> str:
        if self._of_classes:
            return format_percent(value)
        return self.units.plain(self.target, format_number(value))

    def _level(self, value: float) -> str:
        return self._rounded(value, False, "%")

    def _part(self, value: float) -> str:
        return self._rounded(value, True, " points")

    def _rounded(self, value: float, signed: bool, of_a_chance: str) -> str:
        """The averages and the parts share their last place, so that they add up by eye."""
        change, factor = self.verdict.average, 100 if self._of_classes else 1
        size = factor * max(abs(change.before), abs(change.after))
        largest = max(factor * max(map(abs, change.parts.values())), size / 1e5)
        place = common_place(size, min(last_place(size, 3), last_place(largest, 2)))
        units, like = (round(each / 10.0**place) for each in (factor * value, max(size, largest)))
        text = format_units(units, place, like=like, signed=signed)
        return text + of_a_chance if self._of_classes else self.units.plain(self.target, text)
