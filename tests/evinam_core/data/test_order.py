import pytest

from evinam_core.data.order import evident_order


@pytest.mark.parametrize(
    "order",
    [
        "very_low|Low|MEDIUM|high|Other",
        "Mon|Tues|Wednesday|Thurs|Sun",
        "Jan|Feb|May|Sept|Dec",
        "Strongly disagree|Disagree|Neutral|Agree|Strongly agree|Don't know",
        "S|M|L|XL",
        "1-5|6-10|11+",
        "None|1|2 to 9|10 or more",
        "<18|18–24|25–64|65 and over",
        "Under $900|$900-5k|$5-20k|$20,000+",
        "(-10, -5]|(-5, 2.5]|(2.5, 100]",
        "< 1 year|2 years|10+ years",
    ],
)
def test_evident_orders(order):
    levels = order.split("|")
    assert evident_order(sorted(levels)) == evident_order(levels[::-1]) == tuple(levels)


@pytest.mark.parametrize(
    "levels", ["low|high|Oslo", "F|M", "00501|10115", "1-9|2-5", "2-1|3-0", "low|other", "no|yes"]
)
def test_other_labels_have_none(levels):
    assert evident_order(levels.split("|")) is None
