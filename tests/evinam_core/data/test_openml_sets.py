import errno
import threading
from pathlib import Path

import numpy as np
import pytest

from evinam_core.data import limits, openml_client, openml_files, openml_sets
from evinam_core.data.openml_sets import Listing, OpenMLUnavailableError
from evinam_core.data.paper_sets import PAPER_SETS
from evinam_core.errors import InputError
from tests.openml_stand_in import PARQUET_FAULTS, Hosted, houses, openml_server  # noqa: F401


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
    ("fault", "message"),
    [("busy", "an error"), ("html", "an error"), ("garbled", "damaged"), ("cut off", "cut off")],
)
def test_a_misbehaving_server_gives_a_plain_message(server, fault, message):
    server.fault = fault
    with pytest.raises(OpenMLUnavailableError, match=message):
        openml_sets.download(7)


def test_a_slow_download_times_out_and_carries_on(server):
    server.fault, server.faulty = "hang", ".arff"
    openml_sets.describe(7)
    for _ in range(2):
        with pytest.raises(OpenMLUnavailableError, match="did not finish"):
            openml_sets.download(7, deadline=0.3)
    server.released.set()
    assert len(openml_sets.download(7).table) == 80
    assert server.requests.count("/api/v1/xml/data/7") == 1
    assert server.files_asked().count("arff") == 1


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


def test_a_set_whose_files_both_arrive_damaged(server):
    server.fault = "garbled"
    with pytest.raises(OpenMLUnavailableError, match="damaged"):
        openml_sets.download(44977)
    assert server.files_asked() == ["pq", "arff"]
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


def is_houses(reading):
    return reading.table.to_dict("list") == houses().to_dict("list")


@pytest.mark.parametrize("fault", PARQUET_FAULTS)
def test_a_failing_parquet_address_gives_way_to_arff(server, monkeypatch, tmp_path, fault):
    monkeypatch.setattr(openml_files, "PARQUET_SILENCE", 0.3)
    server.sets[7].parquet = fault
    for _ in range(2):
        assert is_houses(openml_sets.download(7))
    assert server.files_asked() == ["pq", "arff"]
    kept = {path.name for path in (tmp_path / "cache/datasets/7").iterdir()}
    assert kept == {"description.xml", "dataset.arff"}


def test_every_set_of_the_paper_downloads_whatever_is_at_its_parquet_address(server, monkeypatch):
    monkeypatch.setattr(openml_files, "PARQUET_SILENCE", 0.1)
    behaviours = ("whole", *PARQUET_FAULTS)
    for at, listing in enumerate(PAPER_SETS):
        behaviour = behaviours[at % len(behaviours)]
        server.sets[listing.id] = Hosted(f"set_{at}", houses(), parquet=behaviour)
        server.overloaded = at % 2
        assert openml_sets.describe(listing.id).name == f"set_{at}"
        assert is_houses(openml_sets.download(listing.id))


def test_parquet_can_be_skipped_as_with_the_client(server, monkeypatch):
    monkeypatch.setenv("OPENML_SKIP_PARQUET", "true")
    assert is_houses(openml_sets.download(44977))
    assert server.files_asked() == ["arff"]


def test_the_users_key_goes_with_the_arff_request_but_not_to_the_parquet_store(server, monkeypatch):
    monkeypatch.setattr(openml_client.client().config, "apikey", "made-up")
    openml_sets.download(7)
    keys = {Path(path).suffix: key for path, key in server.keys.items()}
    assert (keys[".arff"], keys[".pq"]) == (["made-up"], None)


def test_lists_work_with_a_client_that_has_no_output_format(server, monkeypatch):
    datasets = openml_client.client().datasets
    installed = datasets.list_datasets
    frames = {"output_format": "dataframe"} if "output_format" in installed.__annotations__ else {}

    def list_datasets(data_id=None, status=None, data_name=None):
        return installed(data_id=data_id, status=status, data_name=data_name, **frames)

    monkeypatch.setattr(datasets, "list_datasets", list_datasets)
    assert [entry.id for entry in openml_sets.search("tiny_houses")] == [7]
    assert [entry.id for entry in openml_sets.search("hous")] == [7, 44977]
    assert openml_sets.listing_of(openml_sets.describe(7)).rows == 80


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_copy_that_the_client_saved_on_windows_opens_offline(server, newline):
    server.sets[7].arff = server.sets[7].arff_bytes().decode().replace("\n", newline)
    cached = Path(openml_client.client().datasets.get_dataset(7, download_data=True).data_file)
    cached.write_text(server.sets[7].arff, encoding="utf-8", newline="\r\n")
    server.stop()
    assert is_houses(openml_sets.download(7))
    assert cached.exists()


def test_the_client_and_we_share_one_copy(server):
    get_dataset = openml_client.client().datasets.get_dataset
    server.sets[7].parquet = "whole"
    get_dataset(7, download_data=True)
    openml_sets.download(44977)
    server.stop()
    assert is_houses(openml_sets.download(7))
    assert len(get_dataset(44977, download_data=True).get_data()[0]) == 80


def test_a_copy_is_not_deleted_before_a_better_one_has_arrived(server, tmp_path):
    openml_sets.download(7)
    (cached,) = tmp_path.rglob("*.arff")
    cached.write_bytes(b"@relation cut")
    server.stop()
    with pytest.raises(OpenMLUnavailableError, match="cannot be reached"):
        openml_sets.download(7)
    assert cached.exists() and openml_sets.describe(7).name == "tiny_houses"


def test_a_file_that_changed_since_it_was_described_arrives_at_the_next_try(server):
    openml_sets.describe(7)
    server.sets[7].table = houses(30)
    with pytest.raises(OpenMLUnavailableError, match="Try again"):
        openml_sets.download(7)
    assert len(openml_sets.download(7).table) == 30


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8-sig", "utf-16"])
def test_arff_in_another_encoding(server, encoding):
    server.sets[7].encoding = encoding
    assert is_houses(openml_sets.download(7))


def test_a_web_page_is_not_taken_for_a_file_without_a_checksum(server):
    server.sets[7].fields["md5_checksum"] = ""
    server.fault, server.faulty = "html", ".arff"
    with pytest.raises(OpenMLUnavailableError, match="damaged"):
        openml_sets.download(7)
    server.fault = None
    assert is_houses(openml_sets.download(7))


@pytest.mark.parametrize(
    ("path", "call", "expected"),
    [
        ("data_name", lambda: openml_sets.search("tiny_houses")[0].id, 7),
        ("list/limit", lambda: openml_sets.search("tiny/")[0].id, 7),
        ("data/7", lambda: openml_sets.describe(7).name, "tiny_houses"),
        (".arff", lambda: len(openml_sets.download(7).table), 80),
        ("task/", lambda: openml_sets.task_split(700).target, "price"),
    ],
)
def test_an_overloaded_server_is_asked_again_a_few_times(server, path, call, expected):
    server.faulty, server.overloaded = path, len(openml_client.PAUSES) + 1
    with pytest.raises(OpenMLUnavailableError, match="overloaded"):
        call()
    assert server.overloaded == 0
    server.overloaded = len(openml_client.PAUSES)
    assert call() == expected


@pytest.fixture
def own_policy(server, monkeypatch):
    """Gives the client a notebook's own retry setting, and says whether that is still in force."""
    config = openml_client.client().config
    monkeypatch.setattr(config, "retry_policy", "robot")
    monkeypatch.setattr(config, "connection_n_retries", 7)
    return lambda: (config.retry_policy, config.connection_n_retries) == ("robot", 7)


def test_the_clients_retry_setting_is_left_as_it_was(server, own_policy):
    openml_sets.download(7)
    assert own_policy()
    with pytest.raises(InputError):
        openml_sets.describe(404)
    assert own_policy()
    server.fault = "hang"
    with pytest.raises(OpenMLUnavailableError):
        openml_sets.search("x", deadline=0.1)
    assert own_policy()


def test_calls_that_overlap_also_leave_the_retry_setting(own_policy):
    began, overlapping = threading.Event(), threading.Event()

    def first():
        openml_client.ask(lambda: (began.set(), overlapping.wait()), openml_client.Deadline(30))

    def second():
        overlapping.set()
        thread.join()
        return own_policy()

    thread = threading.Thread(target=first)
    thread.start()
    began.wait()
    assert not openml_client.ask(second, openml_client.Deadline(30))
    assert own_policy()


def test_a_bad_reply_for_a_tasks_split_is_not_kept(server):
    server.fault, server.faulty = "html", "api_splits"
    with pytest.raises(OpenMLUnavailableError, match="an error"):
        openml_sets.task_split(700)
    server.fault = None
    assert len(openml_sets.task_split(700).test) == 8


def test_an_empty_catalogue_is_an_error_and_is_not_kept(server):
    sets, server.sets = server.sets, {}
    with pytest.raises(OpenMLUnavailableError, match="empty list"):
        openml_sets.search("hous")
    server.sets = sets
    assert [entry.id for entry in openml_sets.search("hous")] == [7, 44977]


def test_a_kept_catalogue_gives_matches_but_never_denies_one(server):
    absent = server.sets.pop(44977)
    assert openml_sets.search("hous") == openml_sets.search("tiny")
    server.sets[44977] = absent
    assert sum("list/limit" in path and "data_name" not in path for path in server.requests) == 1
    assert [entry.id for entry in openml_sets.search("califor")] == [44977]


def test_a_kept_catalogue_expires(server, monkeypatch):
    monkeypatch.setattr(openml_sets, "CATALOGUE_SECONDS", 0)
    openml_sets.search("hous")
    server.sets[7].status = "deactivated"
    assert [entry.id for entry in openml_sets.search("hous")] == [44977]


@pytest.mark.parametrize(
    ("status", "words"), [("deactivated", "deactivated"), ("in_preparation", "in preparation")]
)
def test_a_set_that_is_not_active_opens_with_a_warning(server, status, words):
    server.sets[11].status = status
    assert openml_sets.search("old_houses") == []
    about = openml_sets.describe(11)
    assert words in about.warning and openml_sets.describe(7).warning is None
    assert openml_sets.listing_of(about).rows == 80
    for _ in ("online", "offline"):
        with pytest.warns(UserWarning, match=f"data set 11: .*{words}"):
            reading = openml_sets.download(11)
        assert is_houses(reading) and reading.notes[0] == about.warning
        server.stop()


@pytest.mark.parametrize(
    ("qualities", "message"),
    [
        ({"NumberOfInstances": 11_000_000}, "11,000,000 rows"),
        ({"NumberOfFeatures": 5_001}, "5,001 columns"),
        ({"NumberOfInstances": 1_000_000, "NumberOfFeatures": 300}, "300,000,000 cells"),
    ],
)
def test_a_set_listed_as_too_large_is_refused_before_any_download(server, qualities, message):
    server.sets[7].qualities = qualities
    with pytest.raises(InputError, match=f"OpenML data set 7: The table has {message}"):
        openml_sets.download(7)
    assert not server.files_asked()


def test_a_set_downloads_although_its_size_cannot_be_learned(server):
    server.fault, server.faulty = "busy", "/list"
    assert is_houses(openml_sets.download(7))


def test_a_file_announced_as_too_large_is_refused_unread(server, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1_000)
    server.sets[7].parquet = "stalled"
    with pytest.raises(InputError, match="The file has"):
        openml_sets.download(7)
    assert server.files_asked() == ["pq"]


def test_a_compressed_transfer_stops_at_the_limit(server, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2_000_000)
    server.sets[7].arff = "@relation r\n@attribute a numeric\n@data\n" + "1\n" * 2_000_000
    with pytest.raises(InputError, match="over the limit of 2 MB"):
        openml_sets.download(7)
    assert [path.name for path in (tmp_path / "cache/datasets/7").iterdir()] == ["description.xml"]


def test_a_full_disk_is_not_blamed_on_the_connection(server, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "replace", full)
    with pytest.raises(OpenMLUnavailableError, match=r"cannot be saved in .*No space left"):
        openml_sets.download(44977)
