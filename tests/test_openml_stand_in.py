"""The stand-in against replies saved from OpenML, where a folder beside the checkout has them."""

import re
from pathlib import Path
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pytest

from evinam_core.data import openml_sets
from evinam_core.errors import InputError
from tests.openml_stand_in import Hosted, houses, openml_server  # noqa: F401

SAVED = Path(__file__).resolve().parents[2] / "shared" / "openml_replies"
pytestmark = pytest.mark.skipif(not SAVED.is_dir(), reason="no saved OpenML replies")


@pytest.fixture
def server(openml_server):  # noqa: F811
    return openml_server


def tags(document):
    root = ElementTree.fromstring(document)
    return root.tag, {child.tag for child in root}


@pytest.mark.parametrize(("ours", "theirs"), [(10, 2), (7, 61), (44977, 61)])
def test_descriptions_have_the_saved_layout(server, ours, theirs):
    hosted = server.sets[ours]
    hosted.fields = {"default_target_attribute": "price", "format": hosted.format}
    root, fields = tags(server.reply(f"/api/v1/xml/data/{ours}")[1])
    saved_root, saved_fields = tags((SAVED / f"datasets/{theirs}/description.xml").read_bytes())
    assert root == saved_root
    assert fields <= saved_fields
    locations = {tag for tag in saved_fields if re.search("}(parquet_url|url|md5_checksum)", tag)}
    assert locations <= fields


def test_files_are_at_the_saved_addresses(server):
    def paths(document):
        root = ElementTree.fromstring(document)
        return [urlsplit(root.findtext(f"{{*}}{tag}")).path for tag in ("url", "parquet_url")]

    server.sets[61] = Hosted("iris", houses())
    saved = (SAVED / "datasets/61/description.xml").read_bytes()
    assert paths(server.reply("/api/v1/xml/data/61")[1]) == paths(saved)


@pytest.mark.parametrize(
    ("path", "overloaded", "code"), [("list/data_name/none", 0, b">372<"), ("7", 1, b">107<")]
)
def test_empty_lists_and_overload_are_errors_of_the_saved_layout(server, path, overloaded, code):
    server.overloaded = overloaded
    status, ours = server.reply(f"/api/v1/xml/data/{path}")
    assert status != 200 and code in ours
    assert tags(ours) == tags((SAVED / "errors/data_delete_not_exist.xml").read_bytes())


def test_errors_have_the_saved_layout(server):
    saved = (SAVED / "errors/data_delete_not_exist.xml").read_bytes()
    status, ours = server.reply("/api/v1/xml/data/404")
    assert tags(ours) == tags(saved)
    server.fixed_replies["/api/v1/xml/data/404"] = status, saved.replace(b"352", b"111")
    with pytest.raises(InputError, match="no data set with the id 404"):
        openml_sets.describe(404)


@pytest.mark.parametrize(
    ("path", "file"),
    [("task/701", "tasks/1882/task.xml"), ("data/features/7", "datasets/2/features.xml")],
)
def test_tasks_and_features_have_the_saved_layout(server, path, file):
    def nesting(document):
        return {(a.tag, b.tag) for a in ElementTree.fromstring(document).iter() for b in a}

    assert nesting(server.reply(f"/api/v1/xml/{path}")[1]) <= nesting((SAVED / file).read_bytes())


def serve(server, path, file):
    saved = (SAVED / file).read_text(encoding="utf-8")
    local = re.sub(r"(url>)https?://[^/]+", rf"\g<1>{server.url}", saved)
    server.fixed_replies[path] = 200, local.encode()


def test_a_saved_task_goes_through_the_client(server):
    serve(server, "/api/v1/xml/data/2", "datasets/2/description.xml")
    serve(server, "/api/v1/xml/data/features/2", "datasets/2/features.xml")
    serve(server, "/api/v1/xml/task/1882", "tasks/1882/task.xml")
    serve(server, "/api_splits/get/1882/Task_1882_splits.arff", "tasks/1882/datasplits.arff")
    split = openml_sets.task_split(1882)
    assert (split.data_id, split.target) == (2, "class")
    assert (len(split.train), len(split.test)) == (808, 90)
    assert split.train[:3].tolist() == [16, 371, 527]


def test_saved_replies_go_through_the_client(server):
    for data_id in (2, 61):
        serve(server, f"/api/v1/xml/data/{data_id}", f"datasets/{data_id}/description.xml")
    rows = (SAVED / "datasets/2/dataset.arff").read_bytes()
    server.fixed_replies["/data/download/1666876/phpFsFYVN"] = 200, rows

    iris = openml_sets.describe(61)
    assert (iris.name, iris.targets) == ("iris", ("class",))
    assert iris.warning is None
    assert "R.A. Fisher" in iris.credit
    anneal = openml_sets.download(2).table
    assert anneal.shape == (898, 39)
    assert anneal.isna().all().sum() == 6
    assert anneal["class"].nunique() == 5
