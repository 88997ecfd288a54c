"""How an effect on the prediction is written: in units or percent, as odds, or as chances."""

import math
from collections.abc import Callable, Iterable
from typing import Any, Protocol

import numpy as np
from scipy import special

from evinam_core.text.formatting import format_number, format_percent, format_value

IMPORTANCE_TITLES = {
    "target": "Average size of its effect",
    "log": "Typical change in the prediction",
    "log_odds": "Typical change in the odds",
    "probability": "Average change in the chance",
}
REGRESSION_SCALES = ("target", "log")
"""The scales on which a row's noise can be drawn beside the effect."""
CHANCE = "chance"
"""The scale of a classifier's average what-if, which is a chance itself and not an effect."""
_MOST_TICKS = 9
_SMALLEST_SHARE = 1e-5
_SMALLEST_FACTOR = 0.0005
_LARGEST_LOG_ODDS = 700.0
_ROUND_ODDS = (
    *(10.0**power for power in sorted(range(-30, 31), key=abs)),
    *(2, 0.5, 5, 0.2, 3, 0.3, 30, 0.03, 1.5, 0.7, 1.2, 0.8, 1.1, 0.9, 1.05, 0.95, 1.01, 0.99),
)
_ROUND_PERCENTAGES = (
    *(0, 100, -50, 50, 20, -20, 300, -75, 900, -90, 10, -10, 200, 30, -30, 40, -40, -60, -95, -99),
    *(10.0**power for power in range(4, 30)),
    *(
        sign * digit * 10.0**-power
        for power in range(10)
        for digit in (5, 2, 1)
        for sign in (1, -1)
    ),
)


class Scaled(Protocol):
    """A shape or a pair, as it is drawn."""

    @property
    def scale(self) -> str: ...
    @property
    def target_class(self) -> Any: ...


def format_rough(amount: float, digits: int = 3, *, signed: bool = False) -> str:
    """`format_number` for an estimate, which rounds whole numbers too.

    >>> format_rough(425_901), format_number(425_901)
    ('426,000', '425,901')
    """
    return format_number(float(f"{amount:.{digits}g}"), digits, signed=signed)


def format_effect(amount: float, scale: str, *, signed: bool = True) -> str:
    """An amount on one of the scales that ``Bands.scale`` names, or on ``CHANCE``.

    >>> format_effect(1.5, "target"), format_effect(-0.125, "probability")
    ('+1.5', '−12.5 points')
    >>> [format_effect(math.log(odds), "log_odds") for odds in (2, 1, 0.1, 4.4e-5)]
    ['×2', '×1', '×0.1', '÷23,000']
    >>> [format_effect(math.log(factor), "log") for factor in (1.2, 1, 0.5)]
    ['+20%', '0%', '−50%']
    """
    if scale == "log_odds":
        return format_effects([amount], scale)[0]
    if scale == CHANCE:
        return format_percent(amount)
    if scale == "target":
        return format_rough(amount, signed=signed)
    share = math.expm1(min(amount, _LARGEST_LOG_ODDS)) if scale == "log" else amount
    percent = format_number(100 * share * (abs(share) >= _SMALLEST_SHARE), signed=signed)
    return percent + ("%" if scale == "log" else " points")


def format_effects(amounts: Iterable[float], scale: str) -> list[str]:
    """Amounts that are read together. If one factor on the odds divides, all below 1 do.

    >>> format_effects([math.log(odds) for odds in (1 / 52_000, 0.00051, 3)], "log_odds")
    ['÷52,000', '÷2000', '×3']
    """
    amounts = list(amounts)
    if scale != "log_odds":
        return [format_effect(amount, scale) for amount in amounts]
    has_tiny = min(amounts, default=0) < math.log(_SMALLEST_FACTOR)

    def written(amount: float) -> str:
        divides = has_tiny and amount < 0
        ratio = math.exp(min(-amount if divides else amount, _LARGEST_LOG_ODDS))
        text = format_rough(ratio, 3 if 0.95 < ratio < 10 else 2)
        return ("÷" if divides and text != "1" else "×") + text

    return [written(amount) for amount in amounts]


def outcome(target: str, target_class: Any = None) -> str:
    """What is predicted: the target, or one of its classes.

    >>> outcome("price"), outcome("churn", "yes")
    ('price', 'churn = yes')
    """
    return target if target_class is None else f"{target} = {format_value(target_class)}"


def effect_title(drawn: Scaled, target: str) -> str:
    """What a shape's vertical axis, or a pair's colour, measures."""
    what = outcome(target, drawn.target_class)
    if drawn.scale == CHANCE:
        return f"Average chance of {what}"
    prefix = {"log_odds": "the odds of ", "probability": "the chance of "}.get(drawn.scale, "")
    return f"Effect on {prefix}{what}"


def subject(drawn: Scaled, target: str, strong: Callable[[str], str] = str) -> str:
    """What an effect moves, with its verb: "predicted price is", or "odds of churn = yes are"."""
    words = {
        "log_odds": "odds of {} are",
        "probability": "chance of {} is",
        CHANCE: "average chance of {} is",
    }
    what = strong(outcome(target, drawn.target_class))
    return words.get(drawn.scale, "predicted {} is").format(what)


def spread_ticks(candidates: Iterable[float], low: float, high: float, most: int) -> list[float]:
    """Of the positions in ``candidates``, best first, those that fit without crowding.

    >>> spread_ticks([0, 10, 5, 9, 20], 0, 10, most=4)
    [0, 5, 10]
    """
    kept: list[float] = []
    for at in candidates:
        if low <= at <= high and all(abs(at - other) >= (high - low) / most for other in kept):
            kept.append(at)
    return sorted(kept)


def number_axis(low: float, high: float) -> dict[str, Any]:
    """Plotly settings for a plain axis, on which 1e-9 does not read as "1n"."""
    size = max(abs(low), abs(high))
    return {"range": [low, high], "exponentformat": "B" if 0.01 < size < 1e15 else "power"}


def log_odds_axis(low: float, high: float, most: int = 6) -> dict[str, Any]:
    """Plotly settings for an axis of log-odds that is labelled in chances.

    >>> log_odds_axis(-5, 2.5)["ticktext"]
    ['1%', '10%', '50%', '90%']
    """
    tails = [10.0**-power for power in range(1, 10)]
    chances = [0.5, *(chance for tail in tails for chance in (tail, 1 - tail))]
    chances += [0.25, 0.75, 0.05, 0.95, 0.02, 0.98]
    between = special.expit(np.linspace(low, high, 50))
    chances += [round(chance, places) for places in range(1, 12) for chance in between.tolist()]
    at = {float(special.logit(chance)): chance for chance in chances}
    # Finer values are for a narrow range only: elsewhere the round ones are enough.
    for enough in range(len(tails) * 2 + 1, len(at) + 1):
        if len(ticks := spread_ticks(list(at)[:enough], low, high, most)) >= most * 2 // 3:
            break
    texts = [f"{100 * at[tick]:.9f}".rstrip("0").rstrip(".") + "%" for tick in ticks]
    return {"range": [low, high], "tickvals": ticks, "ticktext": texts}


def effect_axis(scale: str, low: float, high: float, most: int = _MOST_TICKS) -> dict[str, Any]:
    """Plotly settings for an axis of effects."""
    if scale == CHANCE:
        return {"range": [max(low, 0), min(high, 1)], "tickformat": ".3~%", "nticks": most}
    if scale == "probability":
        return {"range": [low, high], "tickformat": "+.2~%", "nticks": most}
    if scale == "target":
        return number_axis(low, high) | {"nticks": most}
    factors = [1 + step / 100 for step in _ROUND_PERCENTAGES] if scale == "log" else _ROUND_ODDS
    ticks = spread_ticks(map(math.log, factors), low, high, most)
    return {
        "range": [low, high],
        "tickvals": ticks,
        "ticktext": format_effects(ticks, scale),
    }
