"""The format is a promise: the fixtures open, and the code, the files and the manual agree."""

import hashlib
import io
import json
import re
import zipfile
from dataclasses import is_dataclass
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from evinam_core import InputError, load
from evinam_core.model_file import archive
from evinam_core.model_file.schema import TAGS, SavedModel
from evinam_core.records.codec import hints_of, options_of
from tests.evinam_core.model_file.write_fixtures import FOLDER, KINDS, RELEASED, answers, path_of

MANUAL = Path(__file__).parents[3] / "docs" / "model-file.md"
DIGESTS = {1: "2825a6886aed0d7ad811e8294fd8031f95ec16577fa5986b880861a0d7eaac42"}


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.evinam")), ids=lambda path: path.stem)
def test_a_file_of_any_version_gives_its_recorded_answers_and_does_so_when_saved_again(path):
    opened, expected = load(path), json.loads(path.with_suffix(".json").read_text())
    for model in (opened, load(io.BytesIO(opened.to_bytes()))):
        found = answers(model)
        assert found.keys() == expected.keys()
        for name in expected:
            np.testing.assert_allclose(found[name], expected[name], 1e-8, 1e-10, err_msg=name)
        assert model.held_out_.rows == 30


@pytest.mark.parametrize("version", RELEASED)
def test_the_fixtures_of_a_released_version_are_never_written_again(version):
    saved = b"".join(path.read_bytes() for path in sorted(FOLDER.glob(f"v{version}-*.evinam")))
    assert hashlib.sha256(saved).hexdigest() == DIGESTS[version]


@pytest.mark.parametrize("kind", KINDS)
def test_this_version_writes_its_fixtures_byte_for_byte(kind):
    assert load(path_of(kind)).to_bytes() == path_of(kind).read_bytes()


def test_renaming_a_class_changes_no_file():
    SavedModel.__name__ = "Renamed"
    try:
        assert load(path_of(KINDS[0])).to_bytes() == path_of(KINDS[0]).read_bytes()
    finally:
        SavedModel.__name__ = SavedModel.__qualname__


def test_a_field_may_be_absent_only_if_it_has_a_default():
    _, record, arrays = archive.unpack(io.BytesIO(path_of(KINDS[0]).read_bytes()))
    del record["held_out"]["unseen_class_rows"]
    assert load(io.BytesIO(archive.pack(record, arrays))).held_out_.unseen_class_rows == 0
    del record["held_out"]["rows"]
    with pytest.raises(InputError, match="damaged"):
        load(io.BytesIO(archive.pack(record, arrays)))


def records_in(hint):
    """The tags of the dataclasses that an annotation leads to, with their fields' names."""
    found = {}
    for option in options_of(hint):
        parts = get_args(option)
        if is_dataclass(option):
            found[TAGS[option]], parts = set(hints_of(option)), hints_of(option).values()
        for part in parts:
            found |= records_in(part)
    return found


def test_the_code_the_fixtures_and_the_manual_name_the_same_fields():
    in_files = {}

    def note(record):
        if "type" in record:
            in_files[record["type"]] = set(record) - {"type"}

    for kind in KINDS:
        with zipfile.ZipFile(path_of(kind)) as zipped:
            json.loads(zipped.read("evinam.json"), object_hook=note)
    rows = re.findall(r'^\| `"([a-z-]+)"` \|(.*)\|$', MANUAL.read_text("utf-8"), re.MULTILINE)
    documented = {name: set(re.findall(r"`([a-z_]+)`", text)) for name, text in rows}
    assert records_in(SavedModel) == in_files, "The format changed: see the end of the manual."
    assert documented == in_files
    assert sorted(TAGS.values()) == sorted(in_files)
