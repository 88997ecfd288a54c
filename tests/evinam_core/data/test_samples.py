import subprocess
import sys

import pytest

from evinam_core import EviNAMRegressor
from evinam_core.data.roles import columns_to_leave_out, infer_task
from evinam_core.data.samples import SAMPLES, cubic_1d, cubic_2d
from evinam_core.data.split import hold_out


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_every_sample_is_ready_to_train_on(sample):
    table = sample.load()
    assert not columns_to_leave_out(table)
    assert infer_task(table[sample.target]) == sample.task
    held_out = table.iloc[hold_out(table, sample.roles(table)).test]
    if sample.groups:
        assert held_out[sample.groups].nunique() == round(table[sample.groups].nunique() / 5)
    else:
        assert len(held_out) == pytest.approx(len(table) / 5, abs=3)


def test_gapminder_comes_first_and_countries_only_name_rows():
    sample = next(iter(SAMPLES.values()))
    roles = sample.roles(sample.load())
    assert (roles.row_names, roles.features) == (
        "Country",
        ("GDP per head ($)", "Year", "Continent"),
    )


def test_class_labels_match_the_published_counts():
    assert SAMPLES["breast_cancer"].load()["Diagnosis"].value_counts()["Malignant"] == 212
    assert SAMPLES["election"].load()["Vote"].value_counts()["Clinton"] == 551


def test_the_dated_sample_has_a_rising_trend_and_peaks_in_spring():
    sample = SAMPLES["carbon_dioxide"]
    table = sample.load()
    train = table.iloc[hold_out(table, sample.roles(table)).train]
    model = EviNAMRegressor().fit(train[["Date"]], train[sample.target])
    season = model.shape("Date (season)").set_index("value")["contribution"]
    assert season.idxmax().month == 5
    assert model.shape("Date")["contribution"].is_monotonic_increasing
    assert not model.check_domain(table.drop(train.index))["flagged"].any()


def test_the_sample_of_counts_gets_percentages_and_fewer_visits_for_payers():
    sample = SAMPLES["doctor_visits"]
    X = sample.load()
    y = X.pop(sample.target)
    model = EviNAMRegressor().fit(X, y)
    effects = model.shape("Own share of bill (%)").set_index("value")["contribution"]
    assert model.link_ == "log"
    assert f"{len(y):,}" in sample.description
    assert effects[0] > effects[25] > effects[95]


def test_the_toys_follow_their_formulas():
    one, two = cubic_1d(20_000), cubic_2d(20_000)
    assert (one["y"] - one["x"] ** 3).std() == pytest.approx(3, rel=0.03)
    assert (two["y"] - two["x1"] ** 3 - two["x2"] ** 2).var() == pytest.approx(26, rel=0.05)
    assert cubic_1d(seed=1).equals(cubic_1d(seed=1))
    assert not cubic_1d(seed=1).equals(cubic_1d(seed=2))


def test_the_data_package_imports_nothing_heavy():
    code = (
        "import sys; from evinam_core.data import paper_sets, samples, split, tables;"
        "print(sorted({'torch', 'sklearn', 'statsmodels', 'openml'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
