"""A table whose cycles are known, for the tests of figures, pages and commands."""

import numpy as np
import pandas as pd

HOUR, WEEKDAY, SEASON = "when (hour)", "when (weekday)", "when (season)"
FEATURES = ("when", "opens", "price")


def shop(rows=3000):
    """Sales peak in July, on Saturdays and at 08:00, and for shops that open around 06:00."""
    rng = np.random.default_rng(0)
    hours = np.sort(rng.choice(4 * 365 * 24, rows, replace=False))
    when = pd.Series(pd.Timestamp("2019-01-01") + pd.to_timedelta(hours, "h"))
    minutes, price = rng.integers(0, 1440, rows), rng.normal(size=rows)
    sales = (
        8 * np.exp(-(((when.dt.day_of_year - 197) / 40) ** 2))
        + 5 * (when.dt.day_of_week == 5)
        + 9 * np.exp(-np.abs(when.dt.hour - 8) / 2)
        + 3 * np.cos(2 * np.pi * (minutes - 360) / 1440)
        + hours / 10_000
        - price
        + rng.normal(0, 1, rows)
    )
    opens = [f"{minute // 60:02}:{minute % 60:02}" for minute in minutes]
    return pd.DataFrame({"when": when, "opens": opens, "price": price, "sales": sales})
