"""Seeded random tables: dressed up as exports are, and damaged."""

import csv
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from evinam_core.data.tables import read_with_notes
from evinam_core.errors import InputError


def random_table(rng):
    rows = rng.integers(8, 40)
    table = pd.DataFrame(
        {
            "land": rng.choice(["NA", "DE", "None", "a;b, c", 'the "É"'], rows),
            "zip": ["00501", *rng.choice(["10115", "02134"], rows - 1)],
            "day": pd.Timestamp(2021, 3, 25) + pd.to_timedelta(np.arange(rows) * 11, "D"),
            "price": rng.normal(0, 9000, rows).round(2),
            "share": rng.uniform(1, 99, rows).round(1),
        }
    )
    table.loc[rng.integers(rows), "share"] = np.nan
    return table[rng.permutation(table.columns)]


def exported(table, rng):
    def pick(*choices):
        return choices[rng.integers(len(choices))]

    marks = str.maketrans(",.", pick(",.", ".,", " ,"))
    money, gap = pick("{:,.2f}", "${:,.2f}", "{:,.2f} €"), pick("", "n/a", "?", "#DIV/0!")
    cells = table.assign(
        day=table["day"].dt.strftime(pick("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d-%b-%y")),
        price=[money.format(price).translate(marks) for price in table["price"]],
        share=[gap if np.isnan(n) else f"{n}%".translate(marks) for n in table["share"]],
    )

    def furniture(*texts, **by_name):
        row = [by_name.get(name, "") for name in table]
        return [[*texts, *row[len(texts) :]]] * pick(0, 1)

    body = cells.to_numpy().tolist()
    body.insert(rng.integers(1, len(body)), pick([], [""] * 5))
    rows = [
        *furniture("Sales, by land"),
        *furniture("Exported", "2024-05-06"),
        *furniture(),
        [pick("{}", " {} ").format(name) for name in table],
        *furniture(price="EUR", share="%"),
        *body,
        *furniture(land="Total", price=money.format(table["price"].sum()).translate(marks)),
        *furniture("Source: our own books"),
    ]
    out, separator, end = io.StringIO(), pick(*",;\t|"), pick("\n", "\r\n", "\r")
    out.write(pick("", f"sep={separator}{end}"))
    trailing = pick([], [""])
    csv.writer(out, delimiter=separator, lineterminator=end).writerows(r + trailing for r in rows)
    return out.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "cp1252"))


def damaged(content, rng):
    for _ in range(rng.integers(1, 4)):
        at = rng.integers(len(content) + 1)
        noise = bytes(rng.choice(list(b'",;\t\n\r\0\xff19.-/<{'), rng.integers(4)).tolist())
        content = content[:at] + noise + content[at + rng.choice([0, 1, 9, 80, 9999]) :]
    return content


def damaged_workbook(table, rng):
    """The sheet is damaged inside a sound archive, so that no checksum gives it away."""
    table.to_excel(plain := io.BytesIO(), index=False)
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, damaged(old.read(name), rng) if "sheet1" in name else old.read(name))
    return out.getvalue()


def damaged_arff(table, rng):
    head = "@relation r\n@attribute price real\n@attribute zip {00501,10115,02134}\n@data\n"
    return damaged((head + table[["price", "zip"]].to_csv(header=False, index=False)).encode(), rng)


@pytest.mark.parametrize("seed", range(60))
def test_an_export_reads_back(seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng)
    read = read_with_notes(exported(table, rng)).table
    pd.testing.assert_frame_equal(read.astype(object), table.astype(object))


DAMAGE = {
    "csv": lambda table, rng: damaged(exported(table, rng), rng),
    "xlsx": damaged_workbook,
    "arff": damaged_arff,
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damage_gives_a_table_or_our_own_error(damage):
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(60):
        try:
            reading = read_with_notes(damage(random_table(rng), rng))
        except InputError:
            outcomes.add("refused")
        else:
            assert len(reading.table) == len(reading.row_numbers) == len(reading.written) > 0
            outcomes.add("read")
    assert outcomes == {"read", "refused"}
