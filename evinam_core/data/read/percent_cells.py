"""Find the cells that a workbook shows as percentages. It stores 12% as 0.12, with a format."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from evinam_core.data.read.unpacked import column_number, xml_chunks

_BUILT_IN = {"9": "0%", "10": "0.00%"}
# A sign in quotes, in brackets or after one of these marks is only shown, and scales nothing.
_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def percent_cells(content: bytes, sheet: str) -> Iterator[tuple[int, int]]:
    """Their rows and columns, from 0, in an .xlsx or .ods file. One may be named twice."""
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = set(archive.namelist())
        if {"xl/styles.xml", "xl/workbook.xml"} <= parts:
            yield from _in_excel(archive, sheet)
        elif "content.xml" in parts:
            yield from _in_open_document(archive, sheet)


def _in_excel(archive: zipfile.ZipFile, sheet: str) -> Iterator[tuple[int, int]]:
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = _BUILT_IN | {
        each.get("numFmtId", ""): each.get("formatCode", "")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    wanted = "|".join(
        str(at)
        for at, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if "%" in _LITERAL.sub("", formats.get(style.get("numFmtId", ""), ""))
    )
    if not wanted:
        return
    cell = re.compile(rf'[<:]c(?=[^>]* s="(?:{wanted})")[^>]* r="([A-Z]+)(\d+)"'.encode())
    for chunk in xml_chunks(archive, _part_of(archive, sheet)):
        for letters, row in cell.findall(chunk):
            yield int(row) - 1, column_number(letters) - 1


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    entry = next(each for each in book.iterfind("{*}sheets/*") if each.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _in_open_document(archive: zipfile.ZipFile, sheet: str) -> Iterator[tuple[int, int]]:
    if not any(b'"percentage"' in chunk for chunk in xml_chunks(archive, "content.xml")):
        return
    name, top = None, 0
    with archive.open("content.xml") as part:
        for event, element in ElementTree.iterparse(part, ("start", "end")):
            if event == "start" and element.tag == f"{_TABLE}table":
                name, top = element.get(f"{_TABLE}name"), 0
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                rows = range(top, top + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
                left = 0
                for cell in element if name == sheet else ():
                    right = left + int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                    if cell.get(_VALUE_TYPE) == "percentage":
                        yield from ((row, at) for row in rows for at in range(left, right))
                    left = right
                top = rows.stop
                element.clear()
