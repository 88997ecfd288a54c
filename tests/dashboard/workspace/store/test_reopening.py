"""A reopened project is the one that was kept."""

import datetime
import decimal
import io
import json
import shutil
import zipfile
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from dashboard.workspace import comparison, loading, training
from dashboard.workspace.state import Workspace
from dashboard.workspace.store import Store, frames, project_file
from dashboard.workspace.store.schema import VERSION, Project, part_name
from evinam_core.data.openml_sets import About
from evinam_core.data.read.options import ReadOptions
from evinam_core.data.samples import SAMPLES
from evinam_core.diagnostics.subgroups import subgroups
from tests.dashboard.workspace.store import examples
from tests.dashboard.workspace.store.write_fixture import FIXTURES, ID, answers


def reopened(workspace, folder):
    store = Store(folder)
    store.keep(workspace)
    store.flush()
    assert store.problem(workspace.id) is None
    return Store(folder).open(workspace.id)


@pytest.fixture(scope="module")
def whole():
    return examples.whole()


@pytest.fixture(scope="module", params=["folder", "file", "twice"])
def again(request, whole, tmp_path_factory):
    first, second = (tmp_path_factory.mktemp("projects") for _ in range(2))
    opened = reopened(whole, first)
    if request.param == "file":
        return Store(second).open(examples.added(Store(second), Store(first).export(whole.id)))
    return reopened(opened, second) if request.param == "twice" else opened


def test_the_table_its_reading_and_the_choices_come_back(whole, again):
    assert_frame_equal(again.dataset.table, whole.dataset.table)
    ours, theirs = again.dataset.facts, whole.dataset.facts
    assert_frame_equal(ours.summary, theirs.summary)
    assert_series_equal(ours.uncorrected["town"], theirs.uncorrected["town"])
    assert (ours.asked, ours.used, ours.token) == (theirs.asked, theirs.used, theirs.token)
    assert ours.origin.content == examples.csv()
    assert (again.name, again.dataset.roles) == (whole.name, whole.dataset.roles)
    assert (again.train_options, again.selected_row) == (whole.train_options, 5)
    assert again.trained.picks == whole.trained.picks
    assert again.review.marks == whole.review.marks
    assert again.review.expected == whole.review.expected
    assert again.review.upload.key == whole.review.upload.key


def test_what_was_one_object_is_one_again(again):
    assert again.trained.dataset is again.dataset is again.others[0].dataset
    assert again.trained.evaluation.table is again.dataset.table is again.earlier[0].dataset.table
    assert again.ways_back()[0].dataset.facts.origin is again.dataset.facts.origin


def test_every_model_gives_the_same_held_out_numbers(whole, again):
    pairs = list(zip(Project.of(again).models, Project.of(whole).models, strict=True))
    assert len(pairs) == 5
    for ours, theirs in pairs:
        assert (ours.recipe, ours.scores, ours.split) == (
            theirs.recipe,
            theirs.scores,
            theirs.split,
        )
        new, old = ours.evaluation, theirs.evaluation
        assert replace(new).scores == old.scores
        assert_frame_equal(new.predictions, old.predictions)
        assert_frame_equal(new.calibration, old.calibration)
        assert repr(subgroups(new, "town")) == repr(subgroups(old, "town"))
        assert ours.model.columns_ == theirs.model.columns_
    for ours, theirs in zip(again.others, whole.others, strict=True):
        assert comparison.compare(again.trained, ours, again.trained) == comparison.compare(
            whole.trained, theirs, whole.trained
        )


def test_models_predict_and_change_their_threshold_as_before(whole, again):
    row = whole.dataset.table.iloc[[2]]
    assert again.trained.model.threshold == 0.3
    np.testing.assert_array_equal(
        again.trained.unseen_by(2).model.predict_proba(row),
        whole.trained.unseen_by(2).model.predict_proba(row),
    )
    assert again.trained.at_threshold(0.6).scores == whole.trained.at_threshold(0.6).scores


@pytest.mark.parametrize("feature", ["age", "town"])
def test_a_baseline_keeps_its_shapes(whole, again, feature):
    for models, at, label in ("earlier", 0, None), ("others", 1, None), ("others", 1, "no"):
        ours, theirs = (getattr(each, models)[at].model for each in (again, whole))
        expected = theirs.shape(feature, label)[["value", "contribution"]]
        assert_frame_equal(ours.shape(feature, label), expected)


def test_a_reopened_baseline_outlasts_a_change_that_training_does_not_see(whole, tmp_path):
    opened, before = reopened(whole, tmp_path / "first"), whole.earlier[0]
    opened.set_dataset(replace(opened.earlier[0].dataset))
    (baseline,) = reopened(opened, tmp_path / "second").others
    assert_frame_equal(baseline.evaluation.calibration, before.evaluation.calibration)


def test_a_model_from_a_file_is_a_project(whole, tmp_path):
    workspace, content = Workspace(), whole.trained.model.to_bytes()
    workspace.open_model(training.open_file("risk.evinam", io.BytesIO(content)))
    opened = reopened(workspace, tmp_path)
    assert (opened.title, opened.trained.model.to_bytes()) == ("risk.evinam", content)
    assert [file.read_bytes() for file in tmp_path.glob("*/*.evinam")] == [content]


@pytest.mark.parametrize("key", SAMPLES)
def test_a_sample_comes_back(key, tmp_path):
    workspace = Workspace()
    workspace.set_dataset(loading.load(SAMPLES[key], ReadOptions()))
    dataset = reopened(workspace, tmp_path).dataset
    assert_frame_equal(dataset.table, workspace.dataset.table)
    assert dataset.facts.origin is SAMPLES[key]


def test_an_openml_table_needs_no_download(tmp_path):
    workspace, about = examples.untrained(), About(7, "ills", "", "", ("ill",), None, ())
    dataset = workspace.dataset
    workspace.dataset = replace(dataset, facts=replace(dataset.facts, origin=about))
    opened = reopened(workspace, tmp_path).dataset
    assert opened.facts.origin == about
    assert_frame_equal(opened.table, dataset.table)


def test_a_pick_of_the_wrong_type_costs_only_that_pick(whole, tmp_path):
    workspace = Workspace()
    workspace.open_model(training.open_file("m", io.BytesIO(whole.trained.model.to_bytes())))
    workspace.trained.picks.order, workspace.trained.picks.row = 3, 4
    picks = reopened(workspace, tmp_path).trained.picks
    assert (picks.order, picks.row) == (None, 4)


def test_every_attribute_of_a_workspace_is_stored_or_known_not_to_be():
    passing = {"job", "advising", "load_failure", "openml", "direction_change", "on_change"}
    stored = {"id", "name", *(each.name for each in fields(Project))}
    assert {name for name in vars(Workspace()) if name[0] != "_"} - passing == stored


DAYS = pd.to_datetime(["2024-03-31 12:00", None, "1900-01-01 00:00"])
COLUMNS = {
    "whole numbers with gaps": pd.array([1, None, 2**62], "Int64"),
    "flags": pd.array([True, None, False], "boolean"),
    "floats": np.array([np.inf, np.nan, -0.0], np.float32),
    "text": ["a", None, ""],
    "text as objects": np.array(["a", "b", ""], object),
    "mixed": [1, "1", None],
    "odd": [datetime.time(9), decimal.Decimal("1.10"), pd.NaT],
    "seconds": DAYS.as_unit("s"),
    "zone": DAYS.tz_localize("Europe/Berlin"),
    "offset": DAYS.tz_localize(datetime.timezone(datetime.timedelta(hours=5.5))).as_unit("s"),
    "durations": pd.to_timedelta([1, None, 3], "h"),
    "ordered numbers": pd.Categorical([3, None, 1], [3, 2, 1], ordered=True),
    "mixed levels": pd.Categorical(["a", 1, 2.5]),
    "no levels": pd.Categorical([None] * 3),
}


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("rows", [0, 3])
def test_a_column_keeps_its_type(name, rows):
    files = {}

    def put(content, suffix):
        files[part_name(content, suffix)] = content
        return part_name(content, suffix)

    column = pd.Series(COLUMNS[name], dtype=object if name == "text as objects" else None)
    frame = pd.DataFrame({name: column, 7: 1}).set_axis(["x", "y", "x"]).head(rows)
    frame.attrs = {"percentages": ("a",)}
    written = json.loads(json.dumps(frames.write_frame(frame, put)))
    restored = frames.read_frame(written, files.__getitem__)
    assert_frame_equal(restored, frame)
    assert restored.attrs == frame.attrs


@pytest.mark.parametrize("version", range(1, VERSION + 1))
@pytest.mark.parametrize("source", ["folder", "file"])
def test_a_project_of_each_format_opens(version, source, tmp_path):
    file, store = FIXTURES / f"v{version}{project_file.SUFFIX}", Store(tmp_path)
    if source == "folder":
        with zipfile.ZipFile(file) as zipped:
            files = [name for name in zipped.namelist() if not name.endswith(".json")]
            zipped.extractall(tmp_path / ID, files)
        shutil.copy(FIXTURES / f"v{version}.sqlite", tmp_path / ID / "project.sqlite")
    opened = store.open(ID if source == "folder" else examples.added(store, file.read_bytes()))
    expected = json.loads((FIXTURES / f"v{version}.json").read_text())
    for name, numbers in answers(opened).items():
        assert numbers == pytest.approx(expected[name])
    assert opened.review.marks[opened.review.upload.key].notes == {3: "Rang her “GP”"}
    assert opened.trained.picks.edits[2]["seen"] == datetime.date(2024, 1, 31)
    assert opened.dataset.facts.asked.corrections == {"town": {"Elly": "Ely"}}
