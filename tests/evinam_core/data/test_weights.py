import numpy as np
import pandas as pd
import pytest

from evinam_core.data.weights import as_weights, has_weight
from evinam_core.errors import InputError


def test_only_ratios_matter_and_a_negligible_weight_is_zero():
    assert as_weights([1e300, 5e299, 1e200], 3).tolist() == [1, 0.5, 0]
    assert as_weights(None, 3) is None


def test_a_message_names_the_weights_and_counts_each_fault_once():
    cells = [-np.inf, np.nan, -1, 2]
    faults = "is missing or infinite in 2, and negative in 1 of the rows"
    with pytest.raises(InputError, match=f"train_weight {faults}"):
        as_weights(cells, 4, "train_weight")
    with pytest.raises(InputError, match=f"The weight 'hours' {faults}"):
        has_weight(pd.Series(cells, name="hours"))
