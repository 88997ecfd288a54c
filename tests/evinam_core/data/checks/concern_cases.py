"""Made-up columns that the tests of the checks share."""

import numpy as np
import pandas as pd

from evinam_core.data.concerns import find_concerns
from evinam_core.data.roles import Roles, infer_task

N = 600
rng = np.random.default_rng(0)
noise, other = rng.normal(size=(2, N))
price = pd.Series(rng.lognormal(5, 0.5, N))
grade = pd.Series(rng.choice(list("abcd"), N))
code = grade.map({"a": 7, "b": 2, "c": 9, "d": 4})
left = pd.Series(rng.random(N) < 0.3)


def concerns(target, **features):
    table = pd.DataFrame({**features, "y": target})
    return find_concerns(table, Roles("y", tuple(features), infer_task(table["y"])))
