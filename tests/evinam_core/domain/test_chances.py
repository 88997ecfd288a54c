"""What a scored table and the report say of a classifier's rows."""

import numpy as np
import pytest

from evinam_core import EviNAMClassifier
from evinam_core.domain.screening import NewRows, score_rows
from evinam_core.plots.report.rows import section_on
from evinam_core.text.formatting import format_percent
from tests.clinic import patients
from tests.made_up import classification


@pytest.fixture(scope="module")
def ward():
    X = patients()
    y = X.pop("outcome")
    return EviNAMClassifier(threshold=0.94).fit(X, y), X


def test_each_of_two_classes_has_its_interval(ward):
    model, X = ward
    scored = score_rows(model, X[::-7])
    for name in model.classes_:
        ends = scored[[f"lower_90_{name}", f"upper_90_{name}"]]
        np.testing.assert_allclose(ends, model.predict_interval(X[::-7], 0.9, name), atol=1e-9)
    assert ((scored["prediction"] == "died") == (scored["probability_died"] > 0.06)).all()


def test_of_more_classes_the_predicted_one_has_its_interval():
    X, y = classification(300, n_classes=3)
    model = EviNAMClassifier().fit(X, y)
    scored = score_rows(model, X[:12])
    assert scored["prediction"].nunique() > 1
    for name, row in scored.iterrows():
        ends = model.predict_interval(X.loc[[name]], 0.9, row["prediction"])[0]
        assert [row["chance_lower_90"], row["chance_upper_90"]] == pytest.approx(ends)


def test_the_report_gives_the_chance_of_the_class_that_it_names(ward):
    model, X = ward
    odd = X[:1].assign(age=85, lactate=3, ward="north")
    (listed,) = section_on(model, NewRows(odd, odd, ()), 0.01, 0.9).listed
    chance = model.predict_proba(odd)[0, 0]
    assert 0.06 < chance < 0.5
    assert listed.prediction == ("died", format_percent(chance))
