"""From the bytes of a CSV or TSV file to a grid."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice, zip_longest

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evinam_core.data.limits import check_shape
from evinam_core.data.read.grid import Grid, trimmed
from evinam_core.data.read.header import cell_kind, typed_columns
from evinam_core.errors import InputError

# The comma comes last and so loses ties: it is the one that also occurs inside numbers and names.
SEPARATORS = ("\t", ";", "|", ",")
_UNICODE = ["utf_8", "utf_16"]
SCRIPTS = {"cp1251": "Cyrillic", "cp932": "Japanese", "gb18030": "Chinese"}
_ENCODINGS = [*_UNICODE, "cp1252", *SCRIPTS]
# Code pages whose scores for garbled text differ by less than this are equally plausible.
_TIE = 0.1
_SAMPLE_CHARACTERS = 1_000_000
_SAMPLE_ROWS = 500


def decode(content: bytes, encoding: str | None) -> tuple[str, str]:
    """The text of a file and the name of its encoding."""
    if encoding is not None:
        try:
            return content.decode(encoding).removeprefix("\ufeff"), encoding
        except (LookupError, ValueError) as error:
            raise InputError(f"The file cannot be read in the encoding {encoding!r}.") from error
    # The library scores text by how much it looks like prose, which a table of numbers does not:
    # it would read a UTF-8 minus sign as three Windows-1252 letters. So valid Unicode wins, and
    # Windows-1252 loses only if it scores clearly worse on text that is shaped like another script.
    found = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=np.inf)
    tie = min((match.chaos for match in found), default=0) + _TIE
    unicode = [match for match in found if match.encoding in _UNICODE]
    western = [
        match
        for match in found
        if not unicode
        and "cp1252" in match.could_be_from_charset
        and (match.chaos <= tie or _looks_western(content))
    ]
    ranked = sorted(found, key=lambda match: match.chaos - match.coherence)
    match = next(iter([*unicode, *western, *ranked]), None)
    if match is None:
        raise InputError(
            "The file is not a table in text of a usual encoding. Choose its encoding, or save it "
            "as CSV, Excel or Parquet."
        )
    return str(match), "cp1252" if western else match.encoding


def _looks_western(content: bytes) -> bool:
    """Whether most bytes beyond ASCII stand alone or follow a Latin letter, and form no words."""
    runs = list(islice(re.finditer(rb"[\x80-\xff]+", content), _SAMPLE_ROWS))
    accents = [r for r in runs if len(r[0]) == 1 or content[r.start() - 1 : r.start()].isalpha()]
    return sum(len(run[0]) for run in accents) > sum(len(run[0]) for run in runs) / 2


def split_text(
    text: str, separator: str | None, *, mark_blank_lines: bool = False
) -> tuple[Grid, str]:
    """The cells of delimited text, and the separator between them.

    ``mark_blank_lines`` gives those a width of 0, which tells them from rows of empty cells.
    """
    sample = text[:_SAMPLE_CHARACTERS]
    if sample.count("\0") > max(2, len(sample) / 5) or re.search("[\1-\6]", sample):
        raise InputError(
            "The file is not a table in text. Choose its encoding, or save it as CSV, Excel or "
            "Parquet."
        )
    if re.match(r"\s*(<[!?a-zA-Z]|\[\s*[{\[])", sample):
        raise InputError("The file is HTML, XML or JSON. Save it as CSV, Excel or Parquet.")
    if declared := re.match(r'(?i)"?sep=([ -!#-~\t])"?[ ,;\t]*(?=[\r\n])', sample):
        separator = separator or declared[1]
        text, sample = text[declared.end() :], sample[declared.end() :]
    separator = separator or _likely_separator(sample)
    if f'{separator} "' in text:
        quoted = rf'(?m)(^|{re.escape(separator)}) *("[^"]*(?:""[^"]*)*")'
        text = re.sub(quoted, r"\1\2", text)

    if not re.fullmatch(r"(?s).?[^\r\n]\n|[^\r\n]\r\n", text[-3:]):  # Spares a large file a copy.
        text = text.rstrip("\r\n") + "\n"
    lines = text.count("\n")
    if "\r" in text:
        lines += text.count("\r") - text.count("\r\n")
    width = (_widths(sample, separator).most_common(1) or [(1, 0)])[0][0]
    check_shape(lines - 1, width)
    grid = _split(text, separator, width)
    if len(grid.widths) != lines or text.count('"', text.rfind("\n", 0, -1) + 1) % 2:
        _check_quotes(text, separator)
    if mark_blank_lines and any(gap in text for gap in ("\n\n", "\n\r", "\r\r")):
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
        with suppress(csv.Error):  # After an extremely long cell, they stay rows of empty cells.
            grid.widths[[at for at, row in enumerate(rows) if not row]] = 0
    # In other files than R's, a header that is too short more likely lacks its last name.
    like_r = separator in "\t " or text.startswith('"')
    return _with_row_names(grid) if like_r else grid, separator


def _widths(sample: str, separator: str) -> Counter[int]:
    rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
    widths: Counter[int] = Counter()
    try:
        widths.update(len(row) for row in islice(rows, _SAMPLE_ROWS) if "".join(row).strip())
    except csv.Error:  # A wrong separator can run a quoted cell past the length limit.
        return widths
    return widths


def _likely_separator(sample: str) -> str:
    """The one that gives the most rows of equal width."""
    if re.fullmatch(r"[^\d,;|\t][^,;|\t\r\n]*([\r\n]+-?\d+(,\d+)?)+\s*", sample[:20_000]):
        return ";"  # One named column of decimal commas.
    if re.match(r'"[^"\r\n]*"( "[^"\r\n]*")+[\r\n]', sample):
        return " "
    support = {}
    for separator in SEPARATORS:
        widths = _widths(sample, separator)
        most = max((rows for width, rows in widths.items() if width > 1), default=0)
        support[separator] = most if most >= widths.total() / 5 else 0
    best = max(support, key=lambda separator: support[separator])
    if support[best]:
        return best
    return " " if _numbers_between_spaces(sample) else ","


def _numbers_between_spaces(sample: str) -> bool:
    """Spaces also part the words of a single column, so it takes even rows with two numbers."""
    header, *rows = [line.split(" ") for line in sample.splitlines()[:20] if line] or [[]]
    numbers = [sum(cell_kind(cell) == "number" for cell in row) for row in rows]
    even = {len(row) - len(header) for row in rows} in ({0}, {1})
    return len(header) > 1 and even and max(numbers) > 1


def _with_row_names(grid: Grid) -> Grid:
    """R writes a name before each row, and none above those. Mere row numbers are dropped."""
    width, rows = len(grid.columns), np.flatnonzero(grid.widths)[1:]
    if width < 3 or len(rows) < 2 or grid.widths[0] != width - 1:
        return grid
    names = grid.columns[0].take(rows)
    if (
        (grid.widths[rows] != width).any()
        or len(names.unique()) < len(rows)
        or not pc.any(pc.not_equal(trimmed(grid.columns[-1]), "")).as_py()
        or any(cell_kind(cell) != "text" for cell in grid.rows([0])[0][:-1])
        # A second row of nothing but words is the header, below a title.
        or not typed_columns(grid.rows(rows[:1]))
    ):
        return grid
    header = [pa.array([""]), *(column[:1] for column in grid.columns[:-1])]
    columns = [
        pa.concat_arrays([name, column[1:]])
        for name, column in zip(header, grid.columns, strict=True)
    ]
    counted = names.equals(pa.array(np.arange(1, len(rows) + 1)).cast(pa.string()))
    note = "The header has one name too few, so the first column is taken for row names, as in R."
    widths = np.where(grid.widths > 0, width - counted, 0)
    return Grid(columns[counted:], widths, notes=(note,))


def _split(text: str, separator: str, width: int) -> Grid:
    """Arrow splits the rows of the usual width, and the others are put back between them."""
    ragged: dict[int, str] = {}

    def keep(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    names = [str(position) for position in range(width)]
    try:
        regular = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode(errors="replace")),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=keep,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        odd = [
            next(csv.reader(io.StringIO(line, newline=""), delimiter=separator), [])
            for line in ragged.values()
        ]
    except (pa.ArrowInvalid, csv.Error) as error:
        _check_quotes(text, separator)
        raise InputError("The file cannot be split into rows and columns.") from error

    columns = [column.combine_chunks() for column in regular.columns]
    widths = np.full(len(regular) + len(odd), width)
    if not odd:
        return Grid(columns, widths)
    widths[list(ragged)] = [len(row) for row in odd]
    check_shape(len(widths) - 1, widths.max())
    order = np.argsort(np.concatenate([np.flatnonzero(widths == width), list(ragged)]))
    merged = [
        pa.concat_arrays(
            [
                pa.repeat("", len(regular)) if usual is None else usual,
                pa.array(others or [""] * len(odd), pa.string()),
            ]
        ).take(order)
        for usual, others in zip_longest(columns, zip_longest(*odd, fillvalue=""))
    ]
    return Grid(merged, widths)


def _check_quotes(text: str, separator: str) -> None:
    """A quotation mark that is never closed would swallow the rows after it without a trace."""
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
    last_good = 0
    try:
        for _ in rows:
            last_good = rows.line_num
    except csv.Error as error:
        raise InputError(
            f"Line {last_good + 1} opens a quotation mark that is not properly closed, or has an "
            "extremely long cell, so the rows after it cannot be told apart."
        ) from error
