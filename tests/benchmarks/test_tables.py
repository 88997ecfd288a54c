import numpy as np
import pytest

from benchmarks import tables
from evinam_core.data import openml_sets, paper_sets
from evinam_core.data.openml_sets import Listing, OpenMLUnavailableError
from evinam_core.errors import InputError
from tests.openml_stand_in import folds, houses, openml_server  # noqa: F401


@pytest.fixture
def server(openml_server, monkeypatch):  # noqa: F811
    monkeypatch.setattr(tables, "PAPER_SETS", [Listing(7, "Houses", "regression", None, None)])
    monkeypatch.setattr(tables, "PAPER_TASKS", {7: 700})
    return openml_server


def test_every_set_of_the_paper_has_a_task():
    assert set(paper_sets.PAPER_TASKS) == {listing.id for listing in paper_sets.PAPER_SETS}


def test_the_papers_tables_come_from_openml_by_default(server):
    (table,) = tables.load(["paper"], None, None)
    assert (table.name, table.y.name) == ("tiny_houses", "price")
    assert set(table.X) == set(houses()) - {"price", "parcel", "tax"}
    assert set(table.split(0)[1]) != set(table.split(1)[1])


def test_a_tasks_split_holds_for_every_seed_and_survives_rows_without_a_target(server):
    hosted, fold = server.sets[7].table, folds(80)[0]
    hosted.loc[[0, 1, fold[0]], "price"] = np.nan
    (table,) = tables.load(["paper"], None, None, own_splits=True)
    for seed in (0, 1):
        train, test = table.split(seed)
        assert sorted(table.y.iloc[test]) == sorted(hosted["price"].iloc[fold].dropna())
        assert sorted(table.y.iloc[train]) == sorted(hosted["price"].drop(fold).dropna())


def test_a_classification_task_gives_its_target(server):
    split = openml_sets.task_split(701)
    assert (split.data_id, split.target, set(split.test)) == (7, "town", set(folds(80)[0]))


def test_the_split_of_another_table_is_refused(server, monkeypatch):
    monkeypatch.setattr(tables, "PAPER_TASKS", {7: 800})
    with pytest.raises(InputError, match="split does not match the 80 rows of tiny_houses"):
        list(tables.load(["paper"], None, None, own_splits=True))


@pytest.mark.parametrize(("fault", "message"), [("hang", "did not finish"), ("html", "an error")])
def test_a_task_that_does_not_arrive_is_explained(server, fault, message):
    server.fault = fault
    with pytest.raises(OpenMLUnavailableError, match=message):
        openml_sets.task_split(700, deadline=0.2 if fault == "hang" else 30)


def test_a_folder_needs_an_index(tmp_path):
    with pytest.raises(InputError, match=r"no index\.csv"):
        list(tables.load(["paper"], tmp_path, None))
