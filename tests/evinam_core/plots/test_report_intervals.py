"""The report's scores on a screened table have intervals."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evinam_core import EviNAMRegressor
from evinam_core.diagnostics.batch import judge_batch


def test_the_interval_of_the_miss_is_students_and_groups_widen_it():
    rng = np.random.default_rng(0)
    X, groups = pd.DataFrame({"x": rng.normal(size=400)}), np.arange(400) // 20
    y = X["x"] + rng.normal(size=20)[groups]
    model = EviNAMRegressor().fit(X, y)
    misses = np.abs(y - model.predict(X))
    expected = stats.ttest_1samp(misses, 0).confidence_interval()
    apart, grouped = (
        judge_batch(model, X, y, each).measure("error").interval for each in (None, groups)
    )
    assert apart == pytest.approx(tuple(expected), rel=0.02)
    assert np.ptp(grouped) > 3 * np.ptp(apart)
