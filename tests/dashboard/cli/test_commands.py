import csv
import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import evinam_core
from dashboard.cli import main
from evinam_core.data.write import chunks
from evinam_core.domain import screening

NEW = [
    ["reason", "ZIP", "size", "when"],
    ["=1+1", "00501", "50.50", "01/02/2024"],
    ["", "", "", ""],
    ["far", "10115", "-900", "03/04/2024"],
]


def run(*arguments):
    return CliRunner().invoke(main, [str(part) for part in arguments], catch_exceptions=False)


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("fitted"), np.random.default_rng(0)
    size = rng.uniform(30, 90, 200).round(2)
    pd.DataFrame(
        {
            "id": [f"h{n}" for n in range(200)],
            "zip": rng.choice(["00501", "10115"], 200),
            "size": size,
            "seen, first": rng.choice(["01/02/2024", "03/04/2024"], 200),
            "price": np.r_[np.nan, (2 * size + rng.normal(size=200))[1:]],
        }
    ).to_csv(folder / "houses.csv", index=False)
    (folder / "new.csv").write_text("".join(",".join(row) + "\n" for row in NEW))
    ignore = ("--ignore", '"Seen, first"')
    return folder, run(
        "fit", folder / "houses.csv", "--target", "Price", *ignore, "-o", folder / "m"
    )


@pytest.fixture
def folder(fitted, tmp_path, monkeypatch):
    shutil.copytree(fitted[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_fit_measures_on_held_out_rows_and_saves_a_model_of_all(fitted):
    folder, result = fitted
    assert (result.exit_code, result.stderr) == (0, "")
    for words in ("'id'. It is an identifier", "no target: 1", "On 199 rows that it had not seen"):
        assert words in result.stdout
    model = evinam_core.load(folder / "m")
    assert [column.name for column in model.columns_] == ["zip", "size"]
    assert model.held_out_.rows == 199
    assert model.shape("zip")["count"].sum() == pytest.approx(199)


def test_the_least_trustworthy_are_the_top_of_all_rows_with_a_reason_each(folder):
    run("score", "m", "houses.csv", "-o", "all.csv", "--explain")
    result = run("score", "m", "houses.csv", "-o", "top.csv", "--least-trustworthy", 9, "--explain")
    assert "the 9 least trustworthy" in result.stdout
    everything, top = pd.read_csv("all.csv"), pd.read_csv("top.csv")
    expected = everything.sort_values("score", ascending=False, kind="stable").head(9)
    assert list(top.columns[:4]) == ["rank", "row", "reason", "id"]
    assert top["row"].tolist() == (expected.index + 1).tolist()
    assert top["reason"].notna().all()
    shared = expected.drop(columns="reason").reset_index(drop=True)
    pd.testing.assert_frame_equal(top[shared.columns], shared)


def test_a_column_that_flags_every_row_can_be_expected_to_be_new(folder):
    pd.DataFrame({"zip": ["99999"] * 30, "size": [900, *[50] * 29]}).to_csv("later.csv")
    assert "--expect-new zip." in run("score", "m", "later.csv", "-o", "all.csv").stdout
    result = run("score", "m", "later.csv", "-o", "few.csv", "--expect-new", "ZIP")
    assert "Flags by column: size (1)." in result.stdout
    kept = ["prediction", "epistemic"]
    pd.testing.assert_frame_equal(pd.read_csv("few.csv")[kept], pd.read_csv("all.csv")[kept])
    run("report", "m", "later.csv", "-o", "few.html", "--expect-new", "zip")
    assert "New values of zip are expected" in (folder / "few.html").read_text("utf-8")


def test_the_manuals_commands_run(folder):
    manual = (Path(__file__).parents[3] / "docs/command-line.md").read_text("utf-8")
    lines = re.findall(r"^evinam (.*)$", manual, re.MULTILINE)
    table = pd.read_csv("houses.csv", dtype=str).drop(columns="seen, first")
    table = table.assign(agent="Kim", notes="none", listed=pd.date_range("2024", periods=200))
    table.to_csv("houses.csv", index=False)
    table.assign(listed="2025-01-01").to_csv("listings.csv", index=False)
    assert len(lines) >= 4
    for arguments in map(shlex.split, lines):
        assert run(*arguments).exit_code == 0
        assert (folder / arguments[arguments.index("-o") + 1]).stat().st_size


def test_score_keeps_the_input_and_adds_the_results(folder):
    result = run("score", "m", "new.csv", "-o", "out.csv")
    assert "Flagged 2 of 3 rows" in result.stdout
    rows = rows_of(folder / "out.csv")
    assert [row[:4] for row in rows] == [NEW[0], ["'=1+1", *NEW[1][1:]], *NEW[2:]]
    scored = pd.read_csv("out.csv")
    assert scored["prediction"][0] == pytest.approx(101, abs=1)
    assert scored["flagged"].tolist() == [False, True, True]
    assert "size" in scored["reason (2)"][2]


def test_score_can_explain_each_prediction(folder):
    run("score", "m", "new.csv", "--explain", "-o", "out.csv")
    scored = pd.read_csv("out.csv")
    assert list(scored.columns[-3:]) == ["base", "effect_zip", "effect_size"]
    np.testing.assert_allclose(scored.iloc[:, -3:].sum(axis=1), scored["prediction"])


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_chunks_leave_no_trace_in_any_format(folder, monkeypatch, suffix):
    excel = partial(pd.read_excel, engine="openpyxl")
    read = {".csv": pd.read_csv, ".xlsx": excel, ".parquet": pd.read_parquet}[suffix]
    run("score", "m", "new.csv", "-o", f"whole{suffix}")
    monkeypatch.setattr(chunks, "row_chunks", lambda n, _: (slice(i, i + 1) for i in range(n)))
    run("score", "m", "new.csv", "-o", f"parts{suffix}")
    pd.testing.assert_frame_equal(read(f"parts{suffix}"), read(f"whole{suffix}"))
    assert read(f"parts{suffix}")["flagged"].tolist() == [False, True, True]


def test_an_interrupted_score_leaves_the_old_output(folder, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (folder / "out.csv").write_text("old")
    before = set(folder.iterdir())
    monkeypatch.setattr(screening, "score_rows", interrupt)
    assert run("score", "m", "new.csv", "-o", "out.csv").exit_code == 1
    assert (set(folder.iterdir()), (folder / "out.csv").read_text()) == (before, "old")


def test_report_lists_the_flagged_rows(folder):
    assert run("report", "m", "new.csv", "-o", "out.html").exit_code == 0
    page = (folder / "out.html").read_text(encoding="utf-8")
    assert "On 199 rows that it had not seen" in page
    assert "Flagged 2 of 3 rows" in page


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("fit houses.csv --day-first --target cost -o x", 1, "'cost' to predict. The columns are"),
        ("fit houses.csv --target price -o x", 1, "--day-first"),
        ("fit houses.csv --target price --ignore nope -o x", 1, "'nope' to ignore"),
        ("fit houses.csv --target price -o new.csv", 2, "not a table"),
        ("fit houses.csv -o x", 2, "--target"),
        ("score m absent.csv -o x.csv", 2, "does not exist"),
        ("score m new.csv -o ./new.csv", 1, "overwrite the input"),
        ("score new.csv new.csv -o nowhere/x.csv", 1, "no folder"),
        ("score new.csv new.csv -o x.csv", 1, "model"),
        ("score m new.csv -o x.txt", 2, ".csv"),
        ("score m new.csv -o x.csv --false-alarm-rate nan", 2, "between 0 and 1"),
        ("report m -o x.pdf", 2, ".html"),
        ("--colour", 2, "No such option"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(folder, command, status, words):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = run(*command.split())
    errors = [line for line in result.stderr.splitlines() if not line.startswith("Note: ")]
    assert (result.exit_code, len(errors)) == (status, 1)
    assert words in errors[0]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_fit_takes_a_device_and_says_which_one_ran(tmp_path):
    table = tmp_path / "line.csv"
    pd.DataFrame({"x": np.arange(60) / 7, "y": np.sin(np.arange(60) / 7)}).to_csv(
        table, index=False
    )
    command = ("fit", table, "--target", "y", "-o", tmp_path / "line.evinam", "--device")
    assert "Trained on the CPU." in run(*command, "cpu").output
    assert "torch finds no such GPU" in run(*command, "cuda:99").output


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_score_gives_ids_and_codes_back_as_written(folder, suffix):
    table = pd.DataFrame(
        {
            "zip": ["00501", "10115"],
            "lot": ["10E1", "11E0"],
            "clause": ["1.1", "1.10"],
            "ticket": ["1234567890123456000", "1234567890123456001"],
            "phone": ["+44 20 7946 0000", "-"],
        }
    )
    table.assign(size=[40, 50]).to_csv("codes.csv", index=False)
    assert run("score", "m", "codes.csv", "-o", f"out.{suffix}").exit_code == 0
    read = {"csv": pd.read_csv, "xlsx": partial(pd.read_excel, engine="calamine")}.get(suffix)
    back = read(f"out.{suffix}", dtype=object) if read else pd.read_parquet("out.parquet")
    assert back[table.columns].to_dict("list") == table.to_dict("list")


def test_fit_names_the_sheet_that_it_chose(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["x", "y"])
    with pd.ExcelWriter(path := tmp_path / "book.xlsx", engine="openpyxl") as book:
        table.to_excel(book, sheet_name="Now", index=False)
        table.to_excel(book, sheet_name="Before", index=False)
    result = run("fit", path, "--target", "y", "-o", tmp_path / "m.evinam")
    assert "Read the sheet 'Now', not 'Before'. Choose with --sheet." in result.output
