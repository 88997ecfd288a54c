import numpy as np
import pandas as pd

from tests.evinam_core.data.checks.concern_cases import (
    code,
    concerns,
    grade,
    left,
    noise,
    other,
    price,
)


def test_alike_features_come_in_groups():
    size = pd.Series(np.exp(noise))
    related = noise + 0.6 * other
    found = concerns(
        price, size=size, grade=grade, cube=-(size**3).mask(left), related=related, code=code
    )
    assert [group.columns for group in found.alike] == [("size", "cube"), ("grade", "code")]
