import numpy as np
import pandas as pd
import pytest

from evinam_core import EviNAMRegressor
from evinam_core.domain.screened import Screened
from evinam_core.domain.screening import score_rows


@pytest.fixture(scope="module")
def model():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 400))
    return EviNAMRegressor(random_state=0).fit(pd.DataFrame({"a": a, "b": a + b / 3}), a + noise)


@pytest.mark.parametrize("rate", [0.01, 0.1])
def test_a_table_checked_in_chunks_has_the_flags_of_one_check(model, monkeypatch, rate):
    monkeypatch.setattr("evinam_core.data.write.chunks._CHUNK_CELLS", 1)
    X = pd.DataFrame(np.random.default_rng(1).normal(size=(2500, 2)), columns=["a", "b"])
    table = X.rename(columns=str.upper).assign(id=1).set_axis(X.index[::-1])
    done = []
    screened = Screened.of(model, table, done.append)
    flagged = model.check_domain(X, rate).query("flagged")

    assert done == [0.4, 0.8, 1]
    assert screened.blamed(rate).to_dict() == flagged["feature"].to_dict()
    assert screened.summary(rate).startswith(f"Flagged {len(flagged):,} of 2,500 rows.")
    oddest = flagged["score"].nlargest(5).index
    pd.testing.assert_frame_equal(
        screened.least_trustworthy(5, rate), score_rows(model, X.loc[oddest], rate)
    )
