"""Typing rows into workbooks in LibreOffice, all in one launch, and reading what it works out."""

import os
import shutil
import signal
import subprocess
from xml.sax.saxutils import escape

import pytest

READ = ("Prediction", "Status", "Parts", "Notes", "Chances")

# Each line of the script is a letter and its argument. Text travels as UTF-16 code units.
_MACRO = """
Sub Main
  On Error GoTo Finish
  Dim hidden(0) As New com.sun.star.beans.PropertyValue
  hidden(0).Name = "Hidden" : hidden(0).Value = True
  Dim kind(0) As New com.sun.star.beans.PropertyValue
  kind(0).Name = "FilterName" : kind(0).Value = "Calc MS Excel 2007 XML"
  Open Environ("FOLDER") & "/script" For Input As #1
  Open Environ("FOLDER") & "/results" For Output As #2
  Do While Not EOF(1)
    Line Input #1, entry
    words = Split(entry, " ")
    Select Case words(0)
    Case "open"
      url = ConvertToURL(Environ("FOLDER") & "/" & words(1))
      book = StarDesktop.loadComponentFromURL(url, "_blank", 0, hidden())
      book.calculateAll()
      inputs = book.NamedRanges.getByName("Inputs").ReferredCells
    Case "number"
      inputs.getCellByPosition(0, Val(words(1))).setValue(Val(words(2)))
    Case "text"
      inputs.getCellByPosition(0, Val(words(1))).setString(Decoded(words(2)))
    Case "formula"
      inputs.getCellByPosition(0, Val(words(1))).setFormula(Decoded(words(2)))
    Case "read"
      found = ""
      If book.NamedRanges.hasByName(words(1)) Then
        For Each row In book.NamedRanges.getByName(words(1)).ReferredCells.getDataArray()
          found = found & " " & Encoded(row(0))
        Next
      End If
      Print #2, found
    Case "save"
      book.storeToURL(url & ".recalculated.xlsx", kind())
    Case "close"
      book.close(True)
    End Select
  Loop
Finish:
  If Err Then Print #2, "failed: " & Error$ & " at " & entry
  Close
  StarDesktop.terminate()
End Sub

Function Decoded(codes)
  text = ""
  For Each code In Split(codes, ",")
    If code <> "" Then text = text & Chr(Val(code))
  Next
  Decoded = text
End Function

Function Encoded(value)
  If VarType(value) = 5 Then
    Encoded = "n" & Trim(Str(value))
  ElseIf VarType(value) = 8 Then
    text = "t"
    For at = 1 To Len(value)
      text = text & Asc(Mid(value, at, 1)) & ","
    Next
    Encoded = text
  Else
    Encoded = "error"
  End If
End Function
"""
_LIBRARY = 'xmlns:library="http://openoffice.org/2000/library"'
_PROFILE = {
    "registrymodifications.xcu": (
        '<oor:items xmlns:oor="http://openoffice.org/2001/registry">'
        '<item oor:path="/org.openoffice.Setup/Office"><prop oor:name="ooSetupInstCompleted">'
        "<value>true</value></prop></item></oor:items>"
    ),
    "basic/script.xlc": (
        f'<library:libraries {_LIBRARY}><library:library library:name="Standard" '
        'library:link="false"/></library:libraries>'
    ),
    "basic/Standard/script.xlb": (
        f'<library:library {_LIBRARY} library:name="Standard">'
        '<library:element library:name="Typing"/></library:library>'
    ),
    "basic/Standard/Typing.xba": (
        '<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Typing" '
        f'script:language="StarBasic">{escape(_MACRO)}</script:module>'
    ),
}


class Typed(str):
    """A formula, and not a text that looks like one."""


def type_rows(folder, books):
    """``books`` has the rows for each file name. Gives, for each row, the cells named in `READ`.

    Beside each file it leaves a copy, NAME.recalculated.xlsx, from before anything was typed.
    """
    program = shutil.which("soffice")
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("LibreOffice is not installed.")
    for name, text in _PROFILE.items():
        path = folder / "profile" / "user" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (folder / "script").write_text("".join(f"{line}\n" for line in _script(books)))
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [program, profile, "--headless", "--norestore", "macro:///Standard.Typing.Main"]
    environment = os.environ | {"FOLDER": str(folder), "LC_ALL": "C.UTF-8"}
    with subprocess.Popen(command, env=environment, start_new_session=True) as office:
        try:
            office.wait(300)
        finally:
            if office.poll() is None:
                os.killpg(office.pid, signal.SIGKILL)
    results = (folder / "results").read_text()
    assert "failed" not in results, results.splitlines()[-1]
    lines = iter(results.splitlines())
    return {
        name: [{each: list(map(_cell, next(lines).split())) for each in READ} for _ in rows]
        for name, rows in books.items()
    }


def _script(books):
    for name, rows in books.items():
        yield from (f"open {name}", "save")
        before = {}
        for row in rows:
            for at, cell in enumerate(row):
                if before.get(at) != (line := _entry(at, cell)):
                    before[at] = line
                    yield line
            yield from (f"read {each}" for each in READ)
        yield "close"


def _entry(at, cell):
    if isinstance(cell, int | float):
        return f"number {at} {float(cell)!r}"
    kind = "formula" if cell is None or isinstance(cell, Typed) else "text"
    return f"{kind} {at} ," + ",".join(
        map(str, memoryview((cell or "").encode("utf-16-le")).cast("H"))
    )


def _cell(word):
    assert word != "error", "A formula gave an error."
    if word[0] == "n":
        return float(word[1:])
    return "".join(chr(int(code)) for code in word[1:].split(",") if code)
