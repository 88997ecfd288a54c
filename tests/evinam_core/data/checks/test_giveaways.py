import numpy as np
import pandas as pd
import pytest

from tests.evinam_core.data.checks.concern_cases import (
    N,
    code,
    concerns,
    grade,
    left,
    noise,
    other,
    price,
)

LEAKS = {
    "copy": (price, price),
    "rescaled and rounded": (price, (price * -0.92).round()),
    "log with blanks": (price, np.log(price).mask(other > 0)),
    "nearly a copy": (price, price + noise),
    "bins": (price, pd.qcut(price, 4, labels=list("zaxb")).astype(str)),
    "threshold": (price, price > 400),
    "missing if dear": (price, pd.Series(noise).mask(price > 200)),
    "any claim": (price * left, left),
    "few scores": (code, code * 10),
    "relabelled": (grade, grade.str.upper()),
    "coded": (grade, code),
    "coarser": (grade, grade.isin(["a", "c"])),
    "finer": (grade, grade + left.astype(str)),
    "a few slips": (grade, grade.mask(np.arange(N) < 4, "a")),
    "class cut from it": (price > 150, price),
    "refund": (left, price * left),
    "missing for a class": (left, price.mask(left)),
    "leaving date": (left, pd.Series(pd.date_range("2020", periods=N)).where(left & (other < 1))),
}
HONEST = {
    "strong line": (price, price + 0.1 * price.std() * noise),
    "strong flag": (10 * left + noise, left),
    "strong label": (10 * code + noise, grade),
    "strong for a class": (left, 3.5 * left + noise),
    "mostly right": (left, left ^ (other > 1.6)),
    "often missing": (left, price.mask(left & (other > 0) | (noise > 1))),
    "nearly unique labels": (left, pd.Series(np.arange(N) % (N - 8)).astype(str)),
    "rare class and rare flag": (pd.Series(np.arange(N) < 2), np.arange(N) == 9),
}


@pytest.mark.parametrize("case", LEAKS)
def test_a_giveaway_is_found(case):
    target, leak = LEAKS[case]
    assert [found.column for found in concerns(target, a=other, b=leak).giveaways] == ["b"]


@pytest.mark.parametrize("case", HONEST)
def test_an_honest_predictor_is_not_accused(case):
    target, feature = HONEST[case]
    assert not concerns(target, a=other, b=feature).giveaways


AREA = pd.Series(50 * np.exp(0.4 * noise)).round()
FORMULAS = {
    "rounded ratio": (100 * price / AREA).round(),
    "product with blanks": (price * AREA).mask(other > 1),
    "difference": price - AREA,
}


@pytest.mark.parametrize("case", FORMULAS)
def test_a_feature_that_gives_the_target_away_with_another(case):
    (found,) = concerns(price, y_rate=FORMULAS[case], a=other, area=AREA).giveaways
    assert found.describe() == (
        "'y_rate' seems to give 'y' away: the target can be worked out from it and 'area'."
    )


def test_two_strong_predictors_are_not_accused():
    assert not concerns(price * AREA * np.exp(0.05 * other), a=price, b=AREA).giveaways
