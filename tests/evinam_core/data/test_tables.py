"""Files: their formats, dialects and layouts."""

import csv
import gzip
import io
import zipfile
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evinam_core.data import limits
from evinam_core.data.tables import SetAsideWarning, read_table, read_with_notes
from evinam_core.errors import InputError

HEADER = "town,age,pay\n"
BODY = "Zürich,31,900.5\nAyr,45,-700\nEly,28,1250.25\nAyr,52,80\nEly,39,610\n"
CLEAN = HEADER + BODY
EXPECTED = {
    "town": ["Zürich", "Ayr", "Ely", "Ayr", "Ely"],
    "age": [31, 45, 28, 52, 39],
    "pay": [900.5, -700, 1250.25, 80, 610],
}
SAME_TABLE = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=^\n" + CLEAN.replace(",", "^"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Pay, by town\n\n" + CLEAN,
    "padded title": "Pay by town,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-01-05\nBy,Payroll\nRows,5\n\n" + CLEAN,
    "group names": "Who,,What\n" + CLEAN,
    "units": HEADER + ",years,$\n" + BODY,
    "ruler": HEADER + "---,---,---\n" + BODY,
    "blank rows": CLEAN.replace("\nEly", "\n\n , ,\nEly") + ",,\n\n",
    "header again": CLEAN.replace("\nEly,28", f"\n{HEADER}Ely,28"),
    "total": CLEAN + "Total,,2140.75\n",
    "total in any language": CLEAN + "Yhteensä,195,2140.75\n",
    "total without a label": CLEAN + ",,2140.75\n",
    "footer": CLEAN + "\nSource: the payroll,,\n(5 rows)\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators on data rows": HEADER + BODY.replace("\n", ",\n"),
    "padding": CLEAN.replace(",", " , "),
    "spaces before quotes": CLEAN.replace(",1250.25", ', "1,250.25"'),
    "minus sign": CLEAN.replace("-", "−"),
}


def columns(content, **options):
    table = read_table(content.encode() if isinstance(content, str) else content, **options)
    return table.astype(object).where(table.notna(), None).to_dict("list")


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_forms_of_one_table(text):
    assert columns(text) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    assert columns(CLEAN.encode(encoding)) == EXPECTED


def test_utf8_wins_even_where_it_looks_odd():
    assert columns("a,b\n34,5.5\n51,−3400.75\n")["b"] == [5.5, -3400.75]


def test_an_accent_late_in_a_windows_file_and_a_chosen_encoding():
    assert columns(("a,b\n" + "x,1\n" * 50_000 + "é,2\n").encode("cp1252"))["a"][-1] == "é"
    assert columns("город,n\nОмск,1\n".encode("cp1251"), encoding="cp1251")["город"] == ["Омск"]


def test_paths_and_open_files(tmp_path):
    path = tmp_path / "pay.txt"
    path.write_bytes(CLEAN.encode())
    with path.open("rb") as file:
        assert columns(file) == columns(path) == EXPECTED
    with pytest.raises(InputError, match=r"gone\.csv: The file cannot be opened"):
        read_table(str(tmp_path / "gone.csv"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",a\n0,5.5\n1,7\n", {"Column 1": [0, 1], "a": [5.5, 7]}),
        ("rating,n\nGood,1\nAverage,3\n", {"rating": ["Good", "Average"], "n": [1, 3]}),
        ("a,b\n1,x\n", {"a": [1], "b": ["x"]}),
        ("weight\n1,5\n2\n", {"weight": [1.5, 2]}),
        ("name\nAnn Lee\nBo\n", {"name": ["Ann Lee", "Bo"]}),
        ("a,b\nx,y\nz,w\n", {"a": ["x", "z"], "b": ["y", "w"]}),
        (",a,a\n0,5,6\n1,7,8\n", {"Column 1": [0, 1], "a": [5, 7], "a (2)": [6, 8]}),
        ("4.5,x\n2.5,y\n", {"Column 1": [4.5, 2.5], "Column 2": ["x", "y"]}),
        ("land,2019,2020\nA,5,6\n", {"land": ["A"], "2019": [5], "2020": [6]}),
        ("0,1,2\n5,6,7\n0,1,2\n", {"0": [5, 0], "1": [6, 1], "2": [7, 2]}),
        ("a,b\nNA,NA\n1,2\n3,4\n", {"a": [None, 1, 3], "b": [None, 2, 4]}),
        ('a,b\n"x,\n""y""",1\n5" nail,2\n', {"a": ['x,\n"y"', '5" nail'], "b": [1, 2]}),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", {"a": [1, 4, 6], "b": [2, 5, 7], "c": [3, None, 8]}),
        ("who,n\nMen,1\nTotal,3\nTotal,5\n", {"who": ["Men", "Total", "Total"], "n": [1, 3, 5]}),
        ("who,n\nAnn,1\nBo,2\nCy,\n", {"who": ["Ann", "Bo", "Cy"], "n": [1, 2, None]}),
    ],
)
def test_no_data_is_mistaken_for_furniture(text, expected):
    assert columns(text) == expected


def test_what_was_decided_and_set_aside():
    text = "Pay\n\n" + CLEAN.replace("45", "old").replace(",", ";") + "Total;;1\n"
    reading = read_with_notes(text.encode())
    options = reading.options
    assert (options.separator, options.header_row, options.encoding) == (";", 3, "utf_8")
    assert reading.row_numbers.tolist() == [4, 5, 6, 7, 8]
    assert reading.written["age"].tolist() == ["31", "old", "28", "52", "39"]
    assert [(entry.column, entry.examples, entry.data) for entry in reading.set_aside] == [
        (None, ((1, "Pay"),), False),
        (None, ((9, "Total | 1"),), False),
        ("age", ((5, "old"),), True),
    ]


def test_a_first_row_of_limits_is_not_taken_for_units():
    reading = read_with_notes((HEADER + "Ayr,<5,<1\n" + BODY).encode())
    assert len(reading.table) == 6
    assert reading.table.loc[0, ["age", "pay"]].tolist() == [5, 1]


def test_a_rare_overlong_row_is_set_aside_with_a_warning():
    with pytest.warns(SetAsideWarning, match="Row 27"):
        table = read_table((HEADER + BODY * 5 + "Ayr,Scotland,30,5\n" + BODY).encode())
    assert len(table) == 30


def test_layout_overrides():
    assert columns(CLEAN.replace(",", " "), separator=" ") == EXPECTED
    assert columns("a,b,c\n" + CLEAN, header_row=2) == EXPECTED
    assert columns("a,b\nc,d\n", header_row=0) == {"Column 1": ["a", "c"], "Column 2": ["b", "d"]}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", {}, "empty"),
        (b" \n,,\n", {}, "empty"),
        (b"a,b\n", {}, "no rows"),
        (b"a,b\n1,5,2,5\n3,5,4,5\n", {}, "Row 2 has 4 cells"),
        (b'a,b\n1,x\n2,"y\n3,z\n', {}, "Line 3 opens a quotation mark"),
        (b'{"a": [1, 2]}', {}, "JSON"),
        (gzip.compress(b"a,b\n1,2\n")[:-6], {}, "cannot be unpacked"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\1", {}, "not a table"),
        (b"PK\x03\x04 broken", {}, "cannot be opened as a workbook"),
        (b"PAR1\0 broken", {}, "damaged"),
        (b"a,b\n1,2\n", {"header_row": 9}, "Row 9 is empty"),
        (b"a,b\n1,2\n", {"encoding": "klingon"}, "encoding 'klingon'"),
        (b"a,b\n1,2\n", {"separator": "::"}, "one character"),
        (b"a,b\n1,2\n", {"types": {"z": "number"}}, "no such column"),
    ],
)
def test_refusals_name_the_cause(content, options, message):
    with pytest.raises(InputError, match=message):
        read_table(content, **options)


def test_a_workbook_with_a_cover_and_a_table_away_from_a1():
    content = workbook(
        Cover=[["Read me"], ["a", "b"]],
        Data=[
            [],
            [None, "Survey"],
            [None, "zip", "ratio", "when", "ok", 2024],
            [None, "00501", 1.234, date(2024, 2, 1), True, 7],
            [None, "10115", 2.345, datetime(2024, 3, 2, 8, 30), False, "#DIV/0!"],
        ],
    )
    assert columns(content, decimal=",") == {
        "zip": ["00501", "10115"],
        "ratio": [1.234, 2.345],
        "when": [datetime(2024, 2, 1), datetime(2024, 3, 2, 8, 30)],
        "ok": [True, False],
        "2024": [7, None],
    }
    reading = read_with_notes(content)
    assert (reading.sheets, reading.options.header_row) == (("Cover", "Data"), 3)
    assert columns(content, sheet="Cover", header_row=0)["Column 1"] == ["Read me", "a"]
    with pytest.raises(InputError, match="The sheets are: Cover, Data"):
        read_table(content, sheet="Gone")


def test_a_cell_merged_down_applies_to_each_of_its_rows():
    book = openpyxl.load_workbook(
        io.BytesIO(workbook(A=[["farm", "n"], ["East", 1], [None, 2], ["West", 3]]))
    )
    book["A"].merge_cells("A2:A3")
    book.save(buffer := io.BytesIO())
    assert columns(buffer.getvalue())["farm"] == ["East", "East", "West"]


def test_an_opendocument_workbook():
    cell = '<table:table-cell office:value-type="float" office:value="{}"></table:table-cell>'
    rows = "".join(f"<table:table-row>{cell.format(n)}</table:table-row>" for n in (4.5, 7))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest></manifest:manifest>")
        archive.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    assert columns(buffer.getvalue()) == {"Column 1": [4.5, 7]}


def test_parquet_keeps_its_types():
    frame = pd.DataFrame(
        {
            "small": np.array([200, 100], dtype=np.uint8),
            "gappy": pd.array([1, None], dtype="Int64"),
            "money": [Decimal("1.500"), Decimal("2.250")],
            "size": pd.Categorical(["low", "high"], ["low", "high"], ordered=True),
            "day": [date(2024, 1, 2), None],
            "time": pd.to_datetime(["2024-01-01 12:00+02:00"] * 2),
            "code": ["001", "002"],
        },
        index=pd.Index(["a", "b"], name="who"),
    )
    content = frame.to_parquet()
    assert columns(content) == {
        "who": ["a", "b"],
        "small": [200, 100],
        "gappy": [1, None],
        "money": [1.5, 2.25],
        "size": ["low", "high"],
        "day": [datetime(2024, 1, 2), None],
        "time": [datetime(2024, 1, 1, 10)] * 2,
        "code": ["001", "002"],
    }
    assert read_table(content)["size"].cat.ordered
    assert columns(content, types={"gappy": "category"})["gappy"] == ["1", None]


def test_arff():
    text = (
        "% A comment\n@RELATION r\n@attribute 'the day' date \"yyyy-MM-dd\"\n@attribute n real\n"
        "@attribute c {2,1}\n@data\n2024-01-02,1.5,1\n2024-01-03,?,2\n"
    )
    days = [datetime(2024, 1, 2), datetime(2024, 1, 3)]
    assert columns(text) == {"the day": days, "n": [1.5, None], "c": ["1", "2"]}


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("MAX_FILE_BYTES", CLEAN.encode()),
        ("MAX_ROWS", CLEAN.encode()),
        ("MAX_COLUMNS", CLEAN.encode()),
        ("MAX_CELLS", pd.DataFrame(EXPECTED).to_parquet()),
        ("MAX_UNPACKED_BYTES", workbook(A=[["a"], [1]])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(monkeypatch, limit, content):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match="the limit is"):
        read_table(content)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from(["Ayr", "Évry", "a;b", "c, d", 'say "e"', "two\nlines", "NA", "None"]),
            st.integers(-(10**9), 10**9),
            st.dates(date(1900, 1, 1), date(2100, 1, 1)),
        ),
        min_size=1,
        max_size=20,
    ),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    dates=st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.booleans(),
)
def test_random_dialects_read_back(
    rows, separator, marks, dates, quoting, line_end, encoding, title
):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([["A report"], []] * title + [["label", "amount", "day"]])
    for label, cents, day in rows:
        amount = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
        writer.writerow([label, amount, day.strftime(dates)])
    assert columns(out.getvalue().encode(encoding)) == {
        "label": [row[0] for row in rows],
        "amount": [row[1] / 100 for row in rows],
        "day": [pd.Timestamp(row[2]) for row in rows],
    }


@pytest.mark.parametrize(
    "content",
    [
        (CLEAN + '"a,b",01/02/2024,$5\n').encode(),
        workbook(A=[list(EXPECTED), *zip(*EXPECTED.values(), strict=True)]),
        pd.DataFrame(EXPECTED).to_parquet(),
    ],
    ids=["csv", "xlsx", "parquet"],
)
def test_damage_gives_a_table_or_our_own_error(content):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(150):
        at, length = rng.integers(len(content)), rng.integers(0, 40)
        noise = bytes(rng.choice(list(b'",;\n\r\0\xff1.-'), rng.integers(4)).tolist())
        try:
            assert len(read_with_notes(content[:at] + noise + content[at + length :]).table)
        except InputError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    "extra",
    [
        'Where?,How old?,How much?\n"{""Id"":""1""}","{""Id"":""2""}","{""Id"":""3""}"\n',
        "Where?,How old?,How much?\n,years,$\n",
    ],
)
def test_several_rows_of_descriptions_below_the_header(extra):
    assert columns(HEADER + extra + BODY) == EXPECTED


@pytest.mark.parametrize(
    ("last", "rows"),
    [
        ("5 people,39,2140.75", 5),
        ("n = 5,39,428.2", 5),
        ("5 people,60,1000", 6),
        ("Ayr,39,428", 6),
    ],
)
def test_a_last_row_with_a_count_and_rounded_means(last, rows):
    assert len(read_table((CLEAN + last).encode())) == rows


def test_rounded_means_beside_a_sum():
    text = "who,a,b,c\nA,1,10,7\nB,2,20,9\nC,2,25,8\nD,5,12,6\nE,1,11,7\nAll,2.2,16,37\n"
    assert columns(text)["who"] == [*"ABCDE"]


def test_a_long_list_of_codes_is_not_the_default_sheet():
    sales = [[*"abcdef"], *([n] * 6 for n in range(100))]
    codes = [["code", "area"], *([n, "x"] for n in range(1000))]
    assert read_with_notes(workbook(Sales=sales, Codes=codes)).options.sheet == "Sales"
