"""An exported project is untrusted when it comes back."""

import io
import json
import zipfile

import pytest

from dashboard.workspace.store import project_file
from dashboard.workspace.store.project_file import MANIFEST
from dashboard.workspace.store.schema import part_name
from evinam_core.errors import InputError
from tests.dashboard.workspace.store import examples


def rezipped(data, change, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(io.BytesIO(data)) as zipped:
        members = {name: zipped.read(name) for name in zipped.namelist()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as zipped:
        for name, content in change(members).items():
            zipped.writestr(name, content)
    return buffer.getvalue()


def with_manifest(members, **changed):
    return members | {MANIFEST: json.dumps(json.loads(members[MANIFEST]) | changed)}


def with_root(members, **changed):
    root = json.loads(members[json.loads(members[MANIFEST])["root"]]) | changed
    content = json.dumps(root).encode()
    name = part_name(content, "json")
    return with_manifest(members, root=name) | {name: content}


CHANGES = {
    "newer": (lambda each: with_manifest(each, version=2), "newer EviNAM"),
    "foreign": (lambda each: {"sheet.xml": b"<a/>"}, "not an EviNAM project"),
    "model": (lambda each: {"evinam.json": b"{}"}, "a saved model"),
    "path as a member": (lambda each: each | {"../outside": b"x"}, "a file that is no part"),
    "path as a part": (lambda each: with_root(each, dataset="../outside"), "missing"),
    "missing": (lambda each: {k: v for k, v in each.items() if ".bin" not in k}, "missing"),
    "changed": (lambda each: {k: v + b" " for k, v in each.items()}, "have changed"),
    "wrong type": (lambda each: with_root(each, selected_row="five"), "selected_row is not"),
    "no work": (lambda each: with_root(each, dataset=None), "neither a table nor a model"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_bad_file_is_refused_and_leaves_nothing(store, kept, name, tmp_path):
    (change, message), before = CHANGES[name], set(tmp_path.rglob("*"))
    with pytest.raises(InputError, match=message):
        project_file.read(io.BytesIO(rezipped(store.export(kept.id), change)))
    assert set(tmp_path.rglob("*")) == before


def test_a_file_cut_short_anywhere_is_refused(store, kept):
    data = store.export(kept.id)
    for end in range(0, len(data), 997):
        with pytest.raises(InputError, match=r"cut short|empty"):
            project_file.read(io.BytesIO(data[:end]))


def test_sizes_are_limited(store, kept, monkeypatch):
    data = store.export(kept.id)
    with pytest.raises(InputError, match="zipped again"):
        project_file.read(io.BytesIO(rezipped(data, dict, zipfile.ZIP_DEFLATED)))
    monkeypatch.setattr(project_file, "MAX_BYTES", len(data) - 1)
    with pytest.raises(InputError, match="larger than the limit"):
        project_file.read(io.BytesIO(data))


def test_adding_never_replaces_a_project(store, kept):
    added = examples.added(store, store.export(kept.id))
    assert [each.id for each in store.entries()] == [added, kept.id]
    assert store.export(added) == store.export(kept.id)
