"""The format is a promise: the fixtures open, and the code, the files and the manual agree."""

import json
import re
import zipfile
from dataclasses import is_dataclass
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from evinam_core import load
from evinam_core.model_file import to_bytes
from evinam_core.model_file.contents import Model
from evinam_core.model_file.records import hints_of, options_of
from tests.evinam_core.model_file.write_fixtures import KINDS, answers, path_of

MANUAL = Path(__file__).parents[3] / "docs" / "model-file.md"


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_of_this_version_gives_its_recorded_answers(kind):
    model = load(path_of(kind))
    found, expected = answers(model), json.loads(path_of(kind, ".json").read_text())
    assert found.keys() == expected.keys()
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], 1e-8, 1e-10, err_msg=name)
    assert model.held_out_.rows == 30
    assert to_bytes(model) == path_of(kind).read_bytes()


def records_in(hint):
    """The dataclasses that an annotation leads to, with their fields' names."""
    found = {}
    for option in options_of(hint):
        parts = get_args(option)
        if is_dataclass(option):
            found[option.__name__], parts = set(hints_of(option)), hints_of(option).values()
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
    rows = re.findall(r"^\| `([A-Z]\w+)` \|(.*)\|$", MANUAL.read_text(), re.MULTILINE)
    documented = {name: set(re.findall(r"`([a-z_]+)`", text)) for name, text in rows}
    assert records_in(Model) == in_files, "The format changed: see the end of the manual."
    assert documented == in_files
