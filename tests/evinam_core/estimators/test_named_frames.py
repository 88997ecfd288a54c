"""Frames of other libraries, which share Arrow's interface, are matched by name."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from evinam_core import EviNAMRegressor, InputError


def test_an_arrow_table_gives_the_answers_of_a_dataframe_in_any_order_of_columns():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=200), "b": rng.normal(size=200)})
    X["site"] = rng.choice(["north", "south", None], 200)
    y = 3 * X["a"] + (X["site"] == "north") + rng.normal(size=200)
    table, expected = pa.table(X), EviNAMRegressor().fit(X, y).predict(X)
    model = EviNAMRegressor().fit(table, pa.array(y))
    assert model.feature_names_in_.tolist() == ["a", "b", "site"]
    for rows in (table.select(["site", "b", "a"]), X[["b", "a", "site"]]):
        np.testing.assert_array_equal(model.predict(rows), expected)
    with pytest.raises(InputError, match="'a'"):
        model.predict(table.rename_columns(["c", "b", "site"]))
