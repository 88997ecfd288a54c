"""The order that labels such as low, medium and high have of their own."""

import re
from collections.abc import Sequence
from itertools import pairwise

_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_MONTHS = "january february march april may june july august september october november december"
# Steps are parted by "<", and words for the same step by commas.
_SCALES = [
    "none, no, zero < very low, lowest < low < lower middle, medium low, low medium "
    "< medium, med, mid, middle, moderate, normal, average < upper middle, medium high "
    "< high < very high, vhigh, highest < extreme, critical, urgent",
    "none, absent < minimal, trace < mild, minor, slight, light < moderate, medium "
    "< severe, major, serious, heavy < very severe, critical, extreme < fatal",
    "xxs < xs, extra small, very small, tiny < s, small < m, medium, med, mid < l, large, big "
    "< xl, extra large, very large, huge < xxl < xxxl",
    "very poor, very bad, terrible < poor, bad < below average < fair < average, ok, neutral "
    "< above average < good < very good < excellent < outstanding",
    "strongly disagree < disagree < somewhat disagree, slightly disagree "
    "< neutral, neither, neither agree nor disagree, undecided "
    "< somewhat agree, slightly agree < agree < strongly agree",
    "very dissatisfied, very unsatisfied < dissatisfied, unsatisfied < somewhat dissatisfied "
    "< neutral, neither satisfied nor dissatisfied < somewhat satisfied < satisfied "
    "< very satisfied",
    "very unlikely < unlikely < neutral, possible < likely < very likely",
    "never < rarely, seldom < occasionally < sometimes < often, frequently < usually, very often "
    "< always",
    "never < yearly, annually < quarterly < monthly < weekly < daily < hourly",
    "beginner, novice < intermediate < advanced < expert",
    "morning < noon, midday < afternoon < evening < night",
    "spring < summer < autumn, fall < winter",
    "first < second < third < fourth < fifth",
    "q1 < q2 < q3 < q4",
    "i < ii < iii < iv < v",
    *(
        " < ".join(", ".join(name[:end] for end in (3, 4, 5, None)) for name in names.split())
        for names in (_DAYS, _MONTHS)
    ),
]
_STEPS = [
    {word: at for at, step in enumerate(scale.split(" < ")) for word in step.split(", ")}
    for scale in _SCALES
]
_OFF_SCALE = {"other", "unknown", "na", "missing", "not applicable", "don't know", "not stated"}
_OFF_SCALE |= {"prefer not to say", "no answer", "refused", ""}

_NUMBER = r"(-?)[$€£]?(\d+(?:,\d{3})*(?:\.\d+)?)(k\b|m\b)?"
_UNIT = r" ?[a-z%$€£]*"
_BETWEEN = re.compile(rf"[(\[]?{_NUMBER}{_UNIT} ?(?:-|–|—|to|, ) ?{_NUMBER}{_UNIT}[)\]]?")
_BELOW = re.compile(
    rf"(?:<=?|≤|under|below|less than|fewer than|up to) ?{_NUMBER}{_UNIT}"
    rf"|{_NUMBER}{_UNIT} (?:or|and) (?:less|fewer|under|below|younger)"
)
_ABOVE = re.compile(
    rf"(?:>=?|≥|over|above|more than) ?{_NUMBER}{_UNIT}"
    rf"|{_NUMBER}{_UNIT}(?: ?\+| (?:or|and) (?:more|over|above|older|up)){_UNIT}"
)
_EXACTLY = re.compile(rf"{_NUMBER}{_UNIT}")
_MOST_LEVELS = 60


def evident_order(levels: Sequence[str]) -> tuple[str, ...] | None:
    """The labels in their own order, if they are a known English scale or ranges of numbers.

    >>> evident_order(["High", "Low", "Unknown", "Medium"])
    ('Low', 'Medium', 'High', 'Unknown')
    >>> evident_order(["1-5", "11+", "6-10"]), evident_order(["Lyon", "Oslo"])
    (('1-5', '6-10', '11+'), None)
    """
    if len(levels) > _MOST_LEVELS:
        return None
    words = {level: _words(level) for level in levels}
    last = sorted(level for level in levels if words[level] in _OFF_SCALE)
    rest = sorted(level for level in levels if level not in last)
    if len(rest) < 2:
        return None
    for steps in _STEPS:
        if all(words[level] in steps for level in rest):
            return (*sorted(rest, key=lambda level: steps[words[level]]), *last)
    ranges = _by_range(rest)
    return (*ranges, *last) if ranges else None


def _words(label: str) -> str:
    return " ".join(re.findall(r"[^\W_]+(?:'t)?", label.casefold()))


def _by_range(levels: list[str]) -> list[str] | None:
    spans = {}
    for level in levels:
        if not (span := _span(level)):
            return None
        spans[level] = span
    # Bare numbers, such as postcodes, may be mere codes.
    if all(low == high for low, high in spans.values()):
        return None
    ordered = sorted(levels, key=spans.__getitem__)
    apart = all(spans[a][1] <= spans[b][0] for a, b in pairwise(ordered))
    return ordered if apart else None


def _span(label: str) -> tuple[float, float] | None:
    text = " ".join(label.casefold().split())
    if text == "none":
        return 0.0, 0.0
    for pattern in (_BETWEEN, _BELOW, _ABOVE, _EXACTLY):
        if match := pattern.fullmatch(text):
            break
    else:
        return None
    parts = match.groups()
    found = [parts[at : at + 3] for at in range(0, len(parts), 3) if parts[at + 1]]
    # In "10-20k", the suffix k applies to both numbers.
    ends = [_amount(sign, digits, suffix or found[-1][2]) for sign, digits, suffix in found]
    if ends[0] > ends[-1]:
        ends[0] = _amount(*found[0])
    low = -float("inf") if pattern is _BELOW else ends[0]
    high = float("inf") if pattern is _ABOVE else ends[-1]
    return (low, high) if low <= high else None


def _amount(sign: str, digits: str, suffix: str | None) -> float:
    return float(sign + digits.replace(",", "")) * {"k": 1e3, "m": 1e6}.get(suffix or "", 1)
