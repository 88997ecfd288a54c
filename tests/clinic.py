"""A made-up ward, whose rare outcome is the first class in sorted order."""

import numpy as np
import pandas as pd


def patients(n_rows=1000, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.uniform(30, 90, n_rows).round(2),
            "lactate": rng.lognormal(0.5, 0.5, n_rows).round(2),
            "ward": rng.choice(["east", "west"], n_rows),
        }
    )
    log_odds = -3.6 + 0.05 * (table["age"] - 60) + 1.6 * (np.log(table["lactate"]) - 0.5)
    died = rng.random(n_rows) < 1 / (1 + np.exp(-log_odds))
    return table.assign(outcome=np.where(died, "died", "survived"))
