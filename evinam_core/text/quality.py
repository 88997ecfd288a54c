"""A model's scores in plain words, for the pages, the command line and the report."""

import math
from collections.abc import Callable, Hashable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import pandas as pd

from evinam_core.text.formatting import format_number, format_percent, format_value, listed
from evinam_core.text.units import NO_UNITS, Units

if TYPE_CHECKING:
    from evinam_core.metrics import Scores

# Each score's name, its meaning, and whether it is a share of one.
_SCORES = {
    "mae": ("Average miss (MAE)", "In the target's units. Lower is better.", False),
    "rmse": ("Large misses (RMSE)", "Like the average miss, but large ones count more.", False),
    "r2": ("Variation explained (R²)", "100% would be perfect.", True),
    "coverage": ("Inside the interval", "Should be close to what the interval promises.", True),
    "width": ("Width of the interval", "Narrower is better, if it keeps its promise.", False),
    "crps": (
        "Miss with doubt (CRPS)",
        "Judges prediction and doubt together. Lower is better.",
        False,
    ),
    "nll": ("Surprise (NLL)", "How unlikely it found the true values. Lower is better.", False),
    "total_ratio": ("Predicted total", "As a share of the true total. 100% is right.", True),
    "accuracy": ("Right answers", "How often the likeliest class was the true one.", True),
    "brier": ("Error of the chances (Brier)", "From 0, which is perfect, to 2.", False),
    "auroc": ("Ranking (AUROC)", "1 separates the classes perfectly; 0.5 is chance.", False),
    "calibration_error": ("Calibration error", "How far its confidence is from the truth.", True),
}
_HIGHER_IS_BETTER = {"r2", "accuracy", "auroc"}
_LOWER_IS_BETTER = {"mae", "rmse", "crps", "nll", "brier", "calibration_error"}
_FEW_ROWS = 50
EDITED = (
    "These scores include the edits made by hand. An edit that was chosen after seeing these rows "
    "can flatter them."
)


class Tunable(Protocol):
    """What `tuned_settings` needs of a model. The full protocols are in a higher layer."""

    def get_params(self) -> dict[str, Any]: ...
    def search_space(self) -> dict[str, tuple[float, float]]: ...


class Leading(NamedTuple):
    """One of the main scores, written out, with what to compare it to."""

    label: str
    value: str
    beside: str
    meaning: str
    interval: str


class Caveats(NamedTuple):
    """What to bear in mind, gravest first. Those that do not apply are empty."""

    useless: str
    unseen_classes: str
    few_rows: str


def main_error(scores: "Scores") -> str:
    """The error that a regressor's verdicts lead with.

    Only a heavily skewed target has its total scored. There, the MAE would reward guessing too low.
    """
    return "rmse" if "total_ratio" in scores.model else "mae"


def main_loss(scores: "Scores", yours: "Scores") -> float:
    """The number by which models are ranked, lowest first, in the measure that suits ``yours``."""
    if "mae" in scores.model:
        return scores.model[main_error(scores)]
    return scores.model["brier"] if yours.judged_by_brier else 1 - scores.model["accuracy"]


def summary(
    scores: "Scores",
    target: str,
    strong: Callable[[str], str] = str,
    rows: str = "that it had not seen",
    exposure: Hashable | None = None,
    units: Units = NO_UNITS,
) -> str:
    """The result in a few sentences. ``strong`` marks up the target and the main figures."""
    opening = f"On {scores.rows:,} row{'s' * (scores.rows != 1)} {rows}, the model"
    if scores.verdict is not None:
        opening = f"{_verdict(scores, strong(target), strong)} {opening}"
    if "mae" in scores.model:
        guess = "Always guessing the average"
        if exposure is not None:
            guess = f"Guessing from {strong(str(exposure))} alone"
        errors = _errors(scores, target, guess, strong, units)
        return f"{opening} {errors} {_held(scores, strong)}"
    if scores.has_rare_class:
        return f"{opening} {_ranking(scores, strong(target), strong)}"
    ours, trivial = _written_apart("accuracy", scores)
    at = " at its threshold" * (scores.threshold is not None)
    return (
        f"{opening} got {strong(target)} right {strong(ours)} of the time{at}. Always guessing the "
        f"most common class would have been right {trivial} of the time."
    )


def _verdict(scores: "Scores", target: str, strong: Callable[[str], str]) -> str:
    cases = f"{scores.cases:,} case{'s' * (scores.cases != 1)}"
    if scores.case_class:
        cases += f" where {target} is {strong(scores.case_class)}"
    elif scores.has_rare_class:
        cases += " outside the most common class"
    if scores.groups:
        cases += f", in {scores.groups:,} group{'s' * (scores.groups != 1)}"
    if scores.verdict == "too few":
        return (
            f"There are {strong('too few cases to tell')} whether the model beats chance: it was "
            f"tested on {cases}."
        )
    if scores.verdict == "better":
        # The next sentence counts the rows, so the cases are named only if they are something else.
        are_rows = scores.cases == scores.rows and not scores.groups
        basis = "" if are_rows else f", judged on {cases}"
        return f"The model is {strong('better than chance')}{basis}."
    return f"The model is {strong('no better than chance')}, as far as can be told from {cases}."


def _ranking(scores: "Scores", target: str, strong: Callable[[str], str]) -> str:
    if math.isnan(scores.model["auroc"]):
        return f"cannot be judged on its ranking, since {target} is the same in all of them."
    interval = _interval("auroc", scores)
    return (
        f"ranked {target} with an AUROC of {strong(_written('auroc', scores.model['auroc']))}"
        + f" (95% interval: {interval})" * bool(interval)
        + ". That is how often a case gets a higher chance than a row that is not one. Ignoring "
        f"the features gives {_written('auroc', scores.trivial['auroc'])}."
    )


def _interval(name: str, scores: "Scores") -> str:
    """A score's 95% interval, written out. Empty if it has none."""
    ends = scores.intervals.get(name)
    return " to ".join(_written(name, end) for end in ends) if ends else ""


def label_of(name: str) -> str:
    """What a score is called on pages."""
    return _SCORES[name][0]


def with_interval(name: str, scores: "Scores") -> str:
    """A score written out, with its 95% interval in brackets."""
    return f"{_written(name, scores.model[name])} ({_interval(name, scores)})"


def _errors(
    scores: "Scores", target: str, guess: str, strong: Callable[[str], str], units: Units
) -> str:
    name = main_error(scores)
    ours, trivial = _written_apart(name, scores)
    ours, trivial, target = (
        units.plain(target, ours),
        units.escaped(target, trivial),
        strong(target),
    )
    if name == "mae":
        return (
            f"missed {target} by {strong(ours)} on average. {guess} would have missed by {trivial}."
        )
    words = f"predicted {target} with an error (RMSE) of {strong(ours)}. {guess} gives {trivial}."
    if not math.isnan(ratio := scores.model["total_ratio"]):
        words += f" Its predictions add up to {strong(format_percent(ratio))} of the true total."
    return words


def _held(scores: "Scores", strong: Callable[[str], str]) -> str:
    level, held = format_percent(scores.confidence_level), format_percent(scores.model["coverage"])
    words = f"Its {level} intervals held the true value {strong(held)} of the time"
    if expected := scores.model.get("expected_coverage"):
        words += f" ({format_percent(expected)} is expected, as values often fall right on an end)"
    return f"{words}."


def leading(scores: "Scores") -> list[Leading]:
    """The three main scores."""
    names = ("accuracy", "brier", "auroc")
    if scores.has_rare_class:
        names = ("auroc", "brier", "calibration_error")
    if "mae" in scores.model:
        names = (main_error(scores), "r2", "coverage")
    promise = f"Promised: {format_percent(scores.confidence_level)}"
    if expected := scores.model.get("expected_coverage"):
        promise = f"Expected: {format_percent(expected)}"
    return [
        Leading(
            _SCORES[name][0],
            _written_apart(name, scores)[0],
            promise
            if name == "coverage"
            else f"Ignoring the features: {_written_apart(name, scores)[1]}",
            _meaning(name, scores),
            _interval(name, scores),
        )
        for name in names
    ]


def caveats(scores: "Scores") -> Caveats:
    """Reasons to doubt the model or its held-out scores."""
    unseen = scores.unseen_class_rows
    return Caveats(
        _doubt(scores),
        f"Held-out rows of a class that training lacked count as wrong ({unseen:,} of them)."
        * bool(unseen),
        "With so few held-out rows, these figures are rough." * (scores.rows < _FEW_ROWS),
    )


def _doubt(scores: "Scores") -> str:
    loss = "rmse" if "rmse" in scores.model else "brier"
    no_gain = scores.model[loss] >= scores.trivial[loss]
    if scores.verdict == "better":
        name = "RMSE" if loss == "rmse" else "Brier score"
        return f"It has found a pattern, yet its {name} is no better for it." * no_gain
    if no_gain:
        return (
            "This model does no better than ignoring the features, so read little into its shapes."
        )
    return "What this model found may be chance, so read little into its shapes." * bool(
        scores.verdict
    )


def all_scores(scores: "Scores") -> pd.DataFrame:
    """Every score, written out, with its interval and meaning."""
    table = pd.DataFrame(
        {
            "Score": _SCORES[name][0],
            "This model": _written_apart(name, scores)[0],
            "95% interval": _interval(name, scores),
            "Ignoring the features": _written_apart(name, scores)[1],
            "Meaning": _meaning(name, scores),
        }
        for name in _names(scores)
    )
    return table if scores.intervals else table.drop(columns="95% interval")


def _names(scores: "Scores") -> list[str]:
    """The scores to list. With a rare class the AUROC comes first, and accuracy last."""
    names = [name for name in scores.model if name in _SCORES]
    if scores.has_rare_class:
        names.sort(key=lambda name: (name != "auroc", name == "accuracy"))
    return names


def _meaning(name: str, scores: "Scores") -> str:
    if name == "mae" and main_error(scores) != name:
        return "A poor guide here: for so skewed a target, it rewards guessing too low."
    if name == "accuracy" and scores.threshold is not None:
        return "At the threshold, which trades one kind of mistake for another."
    if name == "accuracy" and scores.has_rare_class:
        return "A poor guide here: always naming the most common class scores well."
    if name == "coverage" and (expected := scores.model.get("expected_coverage")):
        return f"Should be close to {format_percent(expected)}, since the ends count as inside."
    return _SCORES[name][1]


def side_by_side(
    models: Mapping[str, "Scores"], strong: Callable[[str], str] = str
) -> pd.DataFrame:
    """Several models' scores on the same rows, written out, above the trivial predictor's.

    ``strong`` marks up the best of each score that has a best.
    """
    numbers = score_table(models)
    written, unfair = {}, set(_unfair_scores(models))
    for name, values in numbers.items():
        best = None
        if len(models) > 1 and name in (_HIGHER_IS_BETTER | _LOWER_IS_BETTER) - unfair:
            rivals = values.iloc[:-1]
            best = _written(name, rivals.max() if name in _HIGHER_IS_BETTER else rivals.min())
        texts = [_written(name, value) for value in values]
        marked = [strong(text) if text == best else text for text in texts[:-1]]
        written[_SCORES[name][0]] = [*marked, texts[-1]]
    return pd.DataFrame(written, index=numbers.index)


def _unfair_scores(models: Mapping[str, "Scores"]) -> dict[str, str]:
    """The scores that cannot rank these models, each with the reason."""
    found = {}
    if any(main_error(scores) == "rmse" for scores in models.values()):
        found["mae"] = "For so skewed a target, the average miss rewards guessing too low."
    if any(scores.has_rare_class for scores in models.values()):
        found["accuracy"] = "With so rare a class, the share of right answers says little."
    if len({scores.threshold for scores in models.values()}) > 1:
        found["accuracy"] = "Right answers cannot rank models that decide at different thresholds."
    if len({"expected_coverage" in scores.model for scores in models.values()}) > 1:
        found["nll"] = (
            "The NLL cannot compare models that treat zeros or whole numbers differently."
        )
    return found


def side_by_side_caveats(models: Mapping[str, "Scores"]) -> str:
    """Why some columns of `side_by_side` have no best. Empty if there are none."""
    return " ".join(_unfair_scores(models).values())


def score_table(models: Mapping[str, "Scores"]) -> pd.DataFrame:
    """The numbers of `side_by_side`: a row for each model, and a column for each score."""
    rows = {label: scores.model for label, scores in models.items()}
    rows["Ignoring the features"] = next(iter(models.values())).trivial
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
    return table[list(dict.fromkeys(name for each in models.values() for name in _names(each)))]


def interval_table(scores: "Scores") -> pd.DataFrame:
    """The ends of the intervals, as two more rows for a `score_table`."""
    ends = pd.Index(["95% interval from", "95% interval to"], name="model")
    return pd.DataFrame(scores.intervals, ends if scores.intervals else ends[:0])


def device_name(device: str) -> str:
    return "the CPU" if device == "cpu" else "a GPU"


def tuned_settings(model: Tunable) -> str:
    """The settings that tuning chose for a model, as a sentence."""
    chosen = {name: model.get_params()[name] for name in model.search_space()}
    return f"Tuning chose {listed(written_settings(chosen), most=len(chosen))}."


def written_settings(settings: Mapping[str, Any]) -> list[str]:
    """An estimator's settings, each as a few words.

    >>> written_settings({"learning_rate": 0.012345, "link": "log", "interactions": 10})
    ['learning rate 0.0123', 'log link', 'up to 10 pairs']
    >>> written_settings({"monotone": {"age": 1, "dose": -1}})
    ['rising with age and falling with dose']
    """
    return [_setting(name, value) for name, value in settings.items()]


def _setting(name: str, value: Any) -> str:
    if name == "link":
        return f"{value} link"
    if name == "exposure":
        return f"exposure {value}"
    if name == "monotone":
        ways = [f"{'rising' if sign > 0 else 'falling'} with {key}" for key, sign in value.items()]
        return listed(ways, most=len(ways))
    if name == "interactions":
        if isinstance(value, int):
            return f"up to {value} pair{'s' * (value != 1)}"
        return listed([f"{first} × {second}" for first, second in value], most=len(value))
    return f"{name.replace('_', ' ')} {format_value(value, 3)}"


def _written_apart(name: str, scores: "Scores") -> tuple[str, str]:
    """The model's score and the trivial one. Where noise dominates, RMSEs need another digit."""
    ours, trivial = scores.model[name], scores.trivial[name]
    if name == "rmse" and _written(name, ours) == _written(name, trivial):
        return format_number(ours, 4), format_number(trivial, 4)
    return _written(name, ours), _written(name, trivial)


def _written(name: str, value: float) -> str:
    if math.isnan(value):
        return "not defined"
    if name == "auroc" and 0.9995 <= value < 1:
        return ">0.999"
    # A change of units adds a constant to the NLL, so two decimals matter however large it is.
    if name == "nll":
        return format_number(value, 4 if abs(value) >= 10 else 3)
    return format_percent(value) if _SCORES[name][2] else format_number(value)
