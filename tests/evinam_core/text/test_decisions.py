from types import SimpleNamespace

import pytest

from evinam_core.text.decisions import rule, tally


@pytest.mark.parametrize(
    ("threshold", "case", "words"),
    [
        (0.063, None, "predicts yes where its chance is at least 6.3%, and otherwise no."),
        (0.063, 0, "predicts no where its chance is above 93.7%, and otherwise yes."),
        (0.99999999, 1, "at least 99.999999%"),
        (0.9993, None, "predicts no where its chance is above 0.07%"),
    ],
)
def test_the_rule_gives_the_threshold_as_it_is(threshold, case, words):
    assert words in rule(SimpleNamespace(classes_=["no", "yes"], threshold=threshold), case=case)


def test_counts_are_grammatical_and_add_up_after_rounding():
    assert tally(9, 1, 1, 0) == (
        "Of 9 rows, 1 is called, and the one case is not caught. "
        "That leaves 1 missed, and 1 false alarm."
    )
    assert tally(100, 4.8, 4.8, 2.4) == (
        "Of 100 rows, 4 are called, and 2 of the 4 cases are caught. "
        "That leaves 2 missed, and 2 false alarms."
    )
