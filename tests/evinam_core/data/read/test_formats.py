"""Compressed files, JSON, SPSS, Stata, R's text files, ARFF and code pages."""

import bz2
import gzip
import io
import lzma
import zipfile
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

from evinam_core import EviNAMRegressor
from evinam_core.data import limits
from evinam_core.data.tables import SetAsideWarning, read_table, read_with_notes
from evinam_core.domain.screening import read_for
from evinam_core.errors import InputError

rng = np.random.default_rng(0)
SITES = {1: "East", 2: "North Bay", 3: "West"}
CODED = pd.DataFrame(
    {
        "age": rng.integers(20, 90, 40),
        "site": rng.integers(1, 4, 40),
        "score": rng.uniform(1, 30, 40).round(2),
    }
)
FRAME = CODED.assign(site=CODED["site"].map(SITES))
CSV = FRAME.to_csv(index=False).encode()


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def labelled(folder, suffix, frame, labels, **options):
    write = pyreadstat.write_sav if suffix == "sav" else pyreadstat.write_dta
    write(frame, path := folder / f"table.{suffix}", variable_value_labels=labels, **options)
    return path.read_bytes()


def from_r(separator, names=range(1, 41)):
    rows = [
        [f'"{name}"', str(age), f'"{site}"', str(score)]
        for name, (age, site, score) in zip(names, FRAME.itertuples(index=False), strict=True)
    ]
    return "\n".join(map(separator.join, [[f'"{name}"' for name in FRAME], *rows])).encode()


def old_stata(_):
    FRAME.to_stata(buffer := io.BytesIO(), write_index=False, version=114)
    return buffer.getvalue()


FILES = {
    "gzip": lambda _: gzip.compress(CSV),
    "bzip2": lambda _: bz2.compress(CSV),
    "xz": lambda _: lzma.compress(CSV),
    "zstd": lambda _: pa.compress(CSV, "zstd", asbytes=True),
    "zip": lambda _: zipped({"a/t.csv": CSV, "__MACOSX/a/._t.csv": "x", "README.txt": "Hello"}),
    "zipped text": lambda _: zipped({"t.txt": CSV, ".DS_Store": "x"}),
    "zipped Parquet": lambda _: zipped({"t.parquet": FRAME.to_parquet()}),
    "JSON Lines": lambda _: FRAME.to_json(orient="records", lines=True).encode(),
    "JSON list": lambda _: FRAME.to_json(orient="records", indent=2).encode(),
    "SPSS": lambda folder: labelled(folder, "sav", CODED, {"site": SITES}),
    "compressed SPSS": lambda folder: labelled(
        folder, "sav", CODED, {"site": SITES}, compress=True
    ),
    "Stata": lambda folder: labelled(folder, "dta", CODED, {"site": SITES}),
    "old Stata": old_stata,
    "R with tabs": lambda _: from_r("\t"),
    "R with spaces": lambda _: from_r(" "),
    "R with commas": lambda _: from_r(","),
}


@pytest.fixture(scope="module")
def model():
    table = read_table(CSV)
    return EviNAMRegressor().fit(table[["age", "site"]], table["score"])


@pytest.mark.parametrize("kind", FILES)
def test_each_format_trains_and_is_screened_as_csv_is(kind, tmp_path, model):
    content = FILES[kind](tmp_path)
    pd.testing.assert_frame_equal(read_table(content), read_table(CSV))
    screened, expected = (read_for(model, each).typed for each in (content, CSV))
    assert screened.to_dict("list") == expected.to_dict("list")


@pytest.mark.parametrize("kind", ["gzip", "xz", "zip", "JSON Lines", "SPSS", "Stata"])
def test_a_file_that_is_cut_short_is_refused(kind, tmp_path):
    content = FILES[kind](tmp_path)
    with pytest.raises(InputError, match=r"complete|damaged"):
        read_table(content[: len(content) * 2 // 3])


@pytest.mark.parametrize("kind", ["gzip", "zstd", "zip"])
def test_unpacking_stops_at_the_limit(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SMALL_UNPACKED_BYTES", 100)
    monkeypatch.setattr(limits, "MAX_EXPANSION", 0)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_table(FILES[kind](tmp_path))


@pytest.mark.parametrize("kind", ["JSON Lines", "JSON list", "SPSS", "Stata"])
def test_too_many_cells_are_refused(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    with pytest.raises(InputError, match="cells; the limit is 100"):
        read_table(FILES[kind](tmp_path))


def test_archives_that_are_not_one_table_say_what_they_are(model):
    with pytest.raises(InputError, match="saved EviNAM model, not a table"):
        read_table(model.to_bytes())
    with pytest.raises(InputError, match=r"several files: 'a\.csv' and 'b\.csv'"):
        read_table(zipped({"a.csv": CSV, "b.csv": CSV}))


def test_json_keeps_codes_and_allows_absent_keys():
    table = read_table(b'{"zip": "00501", "paid_at": 1700000000}\n\n{"zip": "10115"}\n')
    assert table["zip"].tolist() == ["00501", "10115"]
    assert table["paid_at"].fillna(0).tolist() == [1_700_000_000, 0]


def test_comments_and_fences_around_json():
    table = read_table(b'# Export\n```json\n{"a": 1}\n// Later\n{"a": 2}\n```')
    assert table.to_dict("list") == {"a": [1, 2]}


def test_value_labels_keep_their_order_and_need_not_cover_every_code(tmp_path):
    frame = pd.DataFrame({"agree": [3, 2, 1] * 10, "age": [*range(30, 59), 99], "n": range(30)})
    labels = {"agree": {1: "No", 3: "Fully"}, "age": {99: "Refused"}, "n": {-1: "Not asked"}}
    with pytest.warns(SetAsideWarning, match="Refused"):
        table = read_table(labelled(tmp_path, "sav", frame, labels))
    assert table["agree"].cat.categories.tolist() == ["No", "2", "Fully"]
    assert (table["age"].max(), table["n"].sum()) == (58, 435)


def test_row_names_from_r_are_kept_unless_they_only_count():
    reading = read_with_notes(from_r(" ", [f"Car {n}" for n in range(40)]))
    assert reading.table.iloc[0].tolist() == ["Car 0", *FRAME.iloc[0]]
    assert list(reading.table) == ["Column 1", *FRAME]
    assert "row names" in reading.notes[0]


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("a b c\n1 x 2.5\n3 y 4\n", (2, 3)),
        ("a b\n1 7 2.5\n2 8 4\n", (2, 2)),
        ("weight (kg)\n12 kg\n13 kg\n", (2, 1)),
        ("full name\nAnn Lee\nBo Dix\n", (2, 1)),
        ("Sales\t2024\nshop\tday\tsum\nA\t1\t5\nB\t2\t7\n", (2, 3)),
    ],
)
def test_spaces_and_short_first_rows(text, shape):
    assert read_table(text.encode()).shape == shape


def test_a_missing_last_name_is_not_taken_for_row_names():
    with pytest.raises(InputError, match="A name may be missing"):
        read_table(b"town,age\nAyr,31,900\nEly,45,700\n")


def test_arff_integers_and_date_formats():
    table = read_table(
        b"@relation r\n@attribute n INTEGER\n@attribute k integer\n"
        b"  @attribute 'the day' date \"MM.dd.yyyy\"\n"
        b"@attribute at date \"dd/MM/yy'T'HH:mm\"\n@data\n"
        b"1.5,1,01.02.2020,01/02/20T08:30\n2,2,?,03/04/20T18:00\n"
    )
    assert table.iloc[0].tolist() == [1.5, 1, datetime(2020, 1, 2), datetime(2020, 2, 1, 8, 30)]
    assert table["k"].dtype == np.int64


@pytest.mark.parametrize("repeats", [5, 100])
@pytest.mark.parametrize(
    ("encoding", "labels"),
    [
        ("cp1251", ["Москва", "Казань", "Омск"]),
        ("cp1251", ["да", "нет"]),
        ("cp932", ["東京", "大阪", "名古屋"]),
        ("gb18030", ["北京", "上海", "广州"]),
        ("cp1252", ["Zürich", "Köln", "São Paulo"]),
        ("cp1252", ["°C", "µg", "m²"]),
        ("cp1252", ["été", "hiver", "£5"]),
        ("cp1252", ["±2", "it’s"]),
        ("cp1252", ["½", "x"]),
        ("cp1252", ["1½", "2¼", "¾"]),
        ("cp1252", ["été"]),
        ("cp1252", ["é", "à", "ü"]),
        ("cp1252", ["Å", "Ø"]),
        ("cp1252", ["Conceição"]),
        ("cp1252", ["pää", "yö"]),
        ("gb18030", ["男", "女"]),
        ("cp932", ["りんご", "バナナ", "みかん"]),
        ("utf_8", ["é", "x"]),
    ],
)
def test_code_pages(encoding, labels, repeats):
    rows = "".join(f"{n};{label}\n" for n, label in enumerate(labels * repeats))
    assert read_table(f"n;site\n{rows}".encode(encoding))["site"].tolist() == labels * repeats


def test_a_guessed_script_is_mentioned():
    reading = read_with_notes("город;n\nМосква;1\nКазань;2\n".encode("cp1251"))
    assert (reading.options.encoding, list(reading.table)) == ("cp1251", ["город", "n"])
    assert "Cyrillic" in reading.notes[0]
