import numpy as np
import pytest

from evinam_core.data import openml_sets
from evinam_core.data.openml_sets import Listing, OpenMLUnavailableError
from evinam_core.data.paper_sets import PAPER_SETS
from evinam_core.errors import InputError
from tests.openml_stand_in import houses, openml_server  # noqa: F401


@pytest.fixture
def server(openml_server):  # noqa: F811
    return openml_server


def test_the_papers_list_starts_with_california_housing():
    assert (PAPER_SETS[0].id, PAPER_SETS[0].name) == (44977, "California housing")
    assert len({listing.id for listing in PAPER_SETS}) == len(PAPER_SETS)


@pytest.mark.parametrize(("data_id", "suffix"), [(7, ".arff"), (np.int64(44977), ".pq")])
def test_a_download_is_the_hosted_table(server, data_id, suffix):
    table, hosted = openml_sets.download(data_id).table, houses()
    assert server.requests[-1].endswith(suffix)
    assert table.to_dict("list") == hosted.to_dict("list")
    assert (table["rooms"] * 2).max() == 2 * int(hosted["rooms"].max()) > 255
    assert list(table["town"].cat.categories) == ["Évry", "Ayr"]


def test_a_description_downloads_no_rows(server):
    about = openml_sets.describe(7)
    assert (about.name, about.targets, about.row_id) == ("tiny_houses", ("price",), "parcel")
    assert set(about.left_out()) == {"parcel", "tax"}
    assert "licence: Public" in about.credit
    assert server.requests == ["/api/v1/xml/data/7"]


def test_several_targets_or_none(server):
    assert set(openml_sets.describe(8).left_out()) == {"price", "tax"}
    assert openml_sets.describe(9).targets == ()


def test_a_sparse_set_keeps_its_labels(server):
    table = openml_sets.download(10).table
    assert table.to_dict("list") == {"a": [2, 0], "b": [0, 3], "c": ["no", "yes"]}


def test_search_by_whole_name_then_by_words(server):
    assert openml_sets.search("tiny houses") == [Listing(7, "tiny_houses", "regression", 80, 4, 1)]
    assert len(server.requests) == 1
    assert [entry.id for entry in openml_sets.search("HOUS")] == [7, 44977]
    assert openml_sets.search("no_target")[0].task is None
    assert openml_sets.search("what/ever?") == []


@pytest.mark.parametrize(
    ("data_id", "message"), [(404, "no data set with the id"), (13, "private")]
)
def test_sets_that_cannot_be_had(server, data_id, message):
    with pytest.raises(InputError, match=message):
        openml_sets.describe(data_id)


@pytest.mark.parametrize(
    ("fault", "message"), [("busy", "an error"), ("html", "an error"), ("garbled", "damaged")]
)
def test_a_misbehaving_server_gives_a_plain_message(server, fault, message):
    server.fault = fault
    with pytest.raises(OpenMLUnavailableError, match=message):
        openml_sets.download(7)


def test_a_slow_download_times_out_and_carries_on(server):
    server.fault = "hang"
    for _ in range(2):
        with pytest.raises(OpenMLUnavailableError, match="did not finish"):
            openml_sets.download(7, deadline=0.1)
    server.released.set()
    assert len(openml_sets.download(7).table) == 80
    assert server.requests.count("/api/v1/xml/data/7") == 1


@pytest.mark.parametrize("data_id", [7, 44977])
def test_only_cached_sets_open_offline(server, data_id):
    openml_sets.download(data_id)
    server.stop()
    assert openml_sets.describe(data_id).targets == ("price",)
    assert len(openml_sets.download(data_id).table) == 80
    with pytest.raises(OpenMLUnavailableError, match="cannot be reached"):
        openml_sets.download(9)


@pytest.mark.parametrize("kept_bytes", [0, 200])
def test_a_corrupt_cached_file_is_fetched_again(server, tmp_path, kept_bytes):
    openml_sets.download(44977)
    (cached,) = tmp_path.rglob("*.pq")
    cached.write_bytes(cached.read_bytes()[:kept_bytes])
    assert len(openml_sets.download(44977).table) == 80


@pytest.mark.parametrize("name", ["*.arff", "description.xml"])
def test_a_cached_text_file_that_was_cut_short_is_fetched_again(server, tmp_path, name):
    openml_sets.download(7)
    (cached,) = tmp_path.rglob(name)
    cached.write_bytes(b"".join(cached.read_bytes().splitlines(keepends=True)[:-9]))
    assert len(openml_sets.download(7).table) == 80


def test_a_parquet_file_that_always_arrives_damaged(server):
    server.fault = "garbled"
    with pytest.raises(InputError, match="damaged"):
        openml_sets.download(44977)
    server.fault = None
    assert len(openml_sets.download(44977).table) == 80


@pytest.mark.parametrize(
    ("fault", "message"), [("hang", "did not finish"), ("busy", "an error"), ("off", "reached")]
)
@pytest.mark.parametrize(("call", "asked"), [(openml_sets.search, "x"), (openml_sets.describe, 7)])
def test_searches_and_descriptions_fail_plainly(server, fault, message, call, asked):
    server.fault = fault
    if fault == "off":
        server.stop()
    with pytest.raises(OpenMLUnavailableError, match=message):
        call(asked, deadline=0.1 if fault == "hang" else 30)


def test_a_set_asked_for_by_id_has_its_size_unless_offline(server):
    about = openml_sets.describe(7)
    assert openml_sets.listing_of(about) == Listing(7, "tiny_houses", "regression", 80, 4, 1)
    server.stop()
    assert openml_sets.listing_of(about) == Listing(7, "tiny_houses", None, None, None)
