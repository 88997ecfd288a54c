"""Whatever is wrong with a file, the answer is an InputError, when it is opened."""

import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evinam_core import InputError, load
from evinam_core.model_file import archive
from tests.evinam_core.model_file.write_fixtures import KINDS, answers, path_of

GOOD = path_of(KINDS[0]).read_bytes()
COUNTS = "model/fitted/counts.npy"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def members_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def zipped(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as file:
        for name, data in members.items():
            file.writestr(name, data)
    return buffer.getvalue()


def changed(name, data):
    return zipped(members_of(GOOD) | {name: data})


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def header_only(shape, descr="<f8"):
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return buffer.getvalue()


def claiming(size):
    """A small file whose last member is said to unpack to ``size``."""
    at = GOOD.rindex(b"PK\x01\x02") + 24
    return GOOD[:at] + size.to_bytes(4, "little") + GOOD[at + 4 :]


def manifest(**entries):
    return json.dumps(json.loads(members_of(GOOD)["evinam.json"]) | entries)


BAD = {
    "empty": (b"", "is empty"),
    "csv": (b"a,b\n1,2\n", "not an EviNAM model"),
    "pickle": (pickle.dumps({"a": 1}), "not an EviNAM model"),
    "other zip": (zipped({"data.pkl": b"x"}), "not an EviNAM model"),
    "other format": (changed("evinam.json", manifest(format="x")), "not an EviNAM model"),
    "newer": (
        zipped({"evinam.json": manifest(version=99, model=0), "x": b""}),
        "newer.*version 99",
    ),
    "no version": (changed("evinam.json", manifest(version="1")), "no version"),
    "cut short": (GOOD[:-100], "damaged.*cut short"),
    "deep": (changed("evinam.json", "[" * 100_000), "damaged"),
    "claims 4 GB": (claiming(4_000_000_000), "larger than the limit"),
    "array claims 8 TB": (changed(COUNTS, header_only((10**12,))), "stated size"),
    "endless and empty": (changed(COUNTS, header_only((10**12, 0))), "stated size"),
    "pickled array": (changed(COUNTS, npy(np.array([{}]))), "not allowed"),
    "spare array": (changed("spare.npy", npy(np.ones(2))), "belong to nothing"),
    "bzip2": (zipped(members_of(GOOD), zipfile.ZIP_BZIP2), "compressed"),
    "crowded": (GOOD + b"PK\x01\x02" * archive.MAX_MEMBERS, "parts"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_with_its_cause(name):
    data, cause = BAD[name]
    with pytest.raises(InputError, match=cause):
        load(io.BytesIO(data))


def test_a_file_that_was_zipped_again_opens():
    members = dict(reversed(members_of(GOOD).items()))
    assert load(io.BytesIO(zipped(members, zipfile.ZIP_DEFLATED))).to_bytes() == GOOD


def test_a_bad_path_is_refused_with_its_cause(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(archive.MAX_BYTES + 1)
    for name, cause in (("huge", "limit of 1,000 MB"), ("none", "no such file"), ("", "directory")):
        with pytest.raises(InputError, match=cause):
            load(tmp_path / name)


@seeded
@given(st.integers(1, len(GOOD) - 1))
def test_any_truncation_is_refused(length):
    with pytest.raises(InputError):
        load(io.BytesIO(GOOD[:length]))


@seeded
@given(st.integers(0, len(GOOD) - 1) | st.integers(-4000, -1), st.integers(0, 7))
def test_a_flipped_bit_is_refused_or_changes_nothing(position, bit):
    data = bytearray(GOOD)
    data[position] ^= 1 << bit
    try:
        model = load(io.BytesIO(data))
    except InputError:
        return
    assert model.to_bytes() == GOOD


def spoiled(array, number):
    array = array.astype(float)
    array.flat[-1] = number
    return array


@pytest.mark.parametrize("kind", KINDS)
def test_every_array_is_checked_for_its_shape_and_its_numbers(kind):
    _, record, arrays = archive.unpack(io.BytesIO(path_of(kind).read_bytes()))
    accepted = []
    for name, array in arrays.items():
        faults = {"axis": array[None]}
        if array.size:
            faults |= {"nan": spoiled(array, np.nan), "inf": spoiled(array, np.inf)}
            faults |= {"short": array[..., :-1]}
        for fault, wrong in faults.items():
            try:
                load(io.BytesIO(archive.pack(record, arrays | {name: wrong})))
                accepted.append((name, fault))
            except InputError:
                pass
    assert not accepted


def slots(node):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from slots(node[key]) if key != "loss_curve" else ()


@seeded
@given(st.sampled_from(KINDS), st.randoms(use_true_random=False), st.data())
def test_an_edited_manifest_is_refused_or_gives_a_working_model(kind, random, data):
    _, record, arrays = archive.unpack(io.BytesIO(path_of(kind).read_bytes()))
    # Renaming a column is harmless, but the model would then need another table.
    node, key = random.choice(
        [slot for part in ("fitted", "domain") for slot in slots(record[part]) if slot[1] != "name"]
    )
    values = [None, True, -1, 0, 1e3, "x", "rule", [], {}, [1], {"float": "nan"}, COUNTS]
    node[key] = data.draw(st.sampled_from(values))
    try:
        model = load(io.BytesIO(archive.pack(record, arrays)))
    except InputError:
        return
    assert all(np.isfinite(numbers).all() for numbers in answers(model).values())
    assert all(len(model.bands(column.name).frame) for column in model.columns_)
