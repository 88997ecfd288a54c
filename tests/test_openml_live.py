"""Against openml.org itself, so only on request:

    EVINAM_TEST_OPENML=1 python -m pytest tests/test_openml_live.py

A failure here that the other tests lack shows where the stand-in differs from the real server.
"""

import os

import pytest

from evinam_core.data import openml_client, openml_sets
from evinam_core.data.paper_sets import PAPER_SETS, PAPER_TASKS
from evinam_core.errors import InputError

pytestmark = pytest.mark.skipif(
    os.environ.get("EVINAM_TEST_OPENML") != "1", reason="set EVINAM_TEST_OPENML=1 to use openml.org"
)

IRIS = 61
DEACTIVATED = 40675
"""A version of "glass2" that OpenML has deactivated."""


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(openml_client.client().config, "get_cache_directory", lambda: str(tmp_path))


@pytest.mark.parametrize("name", ["iris", "iri"])
def test_search_by_whole_name_and_by_a_part(name):
    assert IRIS in [listing.id for listing in openml_sets.search(name, deadline=180)]


@pytest.mark.parametrize(("skip_parquet", "suffix"), [("false", "pq"), ("true", "arff")])
def test_both_kinds_of_file(monkeypatch, tmp_path, skip_parquet, suffix):
    monkeypatch.setenv("OPENML_SKIP_PARQUET", skip_parquet)
    table = openml_sets.download(IRIS).table
    assert table.shape == (150, 5)
    assert table["class"].value_counts().tolist() == [50, 50, 50]
    assert list(tmp_path.rglob(f"*.{suffix}"))


def test_an_unknown_id():
    with pytest.raises(InputError, match="no data set with the id"):
        openml_sets.describe(999_999_999)


def test_a_deactivated_set():
    assert "deactivated" in openml_sets.describe(DEACTIVATED).warning


@pytest.mark.parametrize("listing", PAPER_SETS, ids=lambda listing: str(listing.id))
def test_the_papers_list(listing):
    about, table = openml_sets.describe(listing.id), openml_sets.download(listing.id).table
    split = openml_sets.task_split(PAPER_TASKS[listing.id])
    assert about.warning is None
    assert split.data_id == listing.id and split.target in table
    assert len(table) == listing.rows == len(split.train) + len(split.test)
