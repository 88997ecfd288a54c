import numpy as np
import pandas as pd
import pytest

from evinam_core.data.copies import columns_of, copy_groups, has_repeats


@pytest.mark.parametrize("n_rows", [1, 4, 12, 40])
def test_repeats_are_those_that_pandas_finds(n_rows):
    rng = np.random.default_rng(n_rows)
    for _ in range(20):
        table = pd.DataFrame(
            {
                "number": rng.choice([0.5, 1.0, np.nan], n_rows),
                "text": rng.choice(list("abc"), n_rows),
                "level": pd.Categorical(rng.choice(np.array(["u", "v", None]), n_rows)),
                "day": pd.to_datetime(rng.integers(0, 4, n_rows), unit="D", utc=True),
            }
        )
        assert has_repeats(columns_of(table)) == table.duplicated().any()


def test_rows_of_a_wide_table_that_differ_only_in_the_first_column_are_no_copies():
    # With 64 values in each column, a 64-bit key would lose the first column by the twelfth.
    rng = np.random.default_rng(0)
    table = pd.DataFrame(np.tile(rng.normal(size=(64, 20)), (2, 1)))
    table.iloc[65:, 0] = rng.normal(size=63)
    assert copy_groups(table).tolist() == [*range(64), 0, *range(64, 127)]
