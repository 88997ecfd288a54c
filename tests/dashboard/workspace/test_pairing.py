import numpy as np
import pandas as pd
import pytest

from dashboard.workspace.pairing import UNPAIRED, pair_rows

ROWS = 200


def measured(seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.integers(20, 80, ROWS),
            "debt": rng.uniform(0, 9000, ROWS).round(2),
            "region": rng.choice(["north", "south"], ROWS),
        }
    )


def answers(seed, columns, yes=0.5):
    return pd.DataFrame(np.random.default_rng(seed).random((ROWS, columns)) < yes)


def labelled(table, ids):
    """``table``, whose index says which row is which, with one kind of id column."""
    if ids == "own":
        return table.assign(id=[f"L{row * 7}" for row in table.index])
    if ids == "repeated":
        return table.assign(id=[f"L{row // 5}" for row in table.index])
    return table.assign(id=np.arange(len(table)) + 1) if ids == "counter" else table


def followed(old, new, ids):
    """For each old row, the index of the new row that it is paired with."""
    pairs = pair_rows(labelled(old, ids), labelled(new, ids), "id")
    return [None if at == UNPAIRED else new.index[at] for at in pairs]


@pytest.mark.parametrize("ids", [None, "own", "counter", "repeated"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_rows_are_found_through_corrections_additions_and_removals(ids, shuffled):
    old = measured(0)
    added = measured(1).head(20).set_axis(range(1000, 1020))
    new = pd.concat([old.drop(index=[5, 199]), added]).astype({"age": float})
    new.loc[7, "age"], new.loc[11, "region"] = np.nan, "east"
    if shuffled:
        new = new.sample(frac=1, random_state=0)
    assert followed(old, new, ids) == [row if row in new.index else None for row in old.index]


def test_a_row_that_lost_its_one_telling_value_is_found_only_where_that_is_safe():
    old = measured(0)
    new = old.copy()
    new.loc[9, "debt"] = 1.0
    assert followed(old, new, None) == list(old.index)
    assert followed(old, new[::-1], None) == list(old.index)
    # Any of these could have its age and region.
    added = measured(1).set_axis(range(1000, 1000 + ROWS))
    assert followed(old, pd.concat([new, added[:50]]), None)[8:11] == [8, None, 10]


@pytest.mark.parametrize("ids", [None, "own", "counter"])
def test_twins_keep_their_order(ids):
    old = measured(0)
    old.iloc[[21, 22]] = old.iloc[[20, 20]]
    assert followed(old, old.iloc[1:], ids) == [None, *old.index[1:]]


def test_an_id_finds_a_row_whose_every_cell_changed_but_a_counter_does_not():
    old = measured(0)
    new = old.copy()
    new.loc[199] = [1, 1.0, "east"]
    assert followed(old, new, "own")[199] == 199
    assert followed(old, new, "counter") == [*range(199), None]


def test_a_counter_finds_rows_that_their_values_cannot_tell_apart():
    old = answers(0, 3)
    new = old.copy()
    new.loc[4, 0] = not old.loc[4, 0]
    assert followed(old, new, "counter") == list(old.index)


@pytest.mark.parametrize("ids", [None, "own", "counter", "repeated"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (measured(0), measured(1)),
        (measured(0), measured(0).assign(debt=measured(1)["debt"])),
        (measured(0), pd.concat([measured(0)[:60], measured(1)[60:]])),
        *((answers(0, columns), answers(1, columns)) for columns in (1, 3, 6, 8)),
        (answers(0, 2, yes=0.04), answers(1, 2, yes=0.04)),
    ],
)
def test_another_month_is_no_correction(old, new, ids):
    assert set(followed(old, new, ids)) == {None}


def test_the_same_customers_with_many_new_values_are_no_correction():
    new = pd.concat([measured(0)[:140], measured(1)[140:]])
    assert set(followed(measured(0), new, "own")) == {None}


def test_answers_that_came_later_change_no_row():
    old, new = measured(0).assign(loss=np.nan), measured(0).assign(loss=1.0)
    assert followed(old, new, None) == list(old.index)
