"""Small projects with something in every corner."""

import datetime
import io
from dataclasses import replace

import numpy as np
import pandas as pd

from dashboard.workspace import loading, training
from dashboard.workspace.facts import Upload
from dashboard.workspace.review import CONFIRMED, Marks, NewTable
from dashboard.workspace.state import Workspace
from dashboard.workspace.store import project_file
from evinam_core.data.read.options import ReadOptions


def csv(rows=80, seed=0):
    random = np.random.default_rng(seed)
    age, town = random.integers(20, 80, rows), random.choice(["Ely", "Elly", "Rye"], rows)
    cost = (age + 10 * (town == "Rye") + random.normal(0, 5, rows)).round(1)
    ill = np.where(age + random.normal(0, 10, rows) > 50, "yes", "no")
    table = pd.DataFrame({"age": age, "town": town, "ill": ill, "cost": cost})
    return table.to_csv(index=False, sep=";").encode()


def untrained(rows=80):
    workspace = Workspace()
    options = ReadOptions(separator=";", corrections={"town": {"Elly": "Ely"}})
    workspace.set_dataset(loading.load(Upload("patients.csv", csv(rows)), options))
    batch = NewTable("monday.csv", csv(12, seed=1), came=1_700_000_000.0)
    workspace.review.add(batch)
    workspace.review.expect(batch.key, "town", True)
    workspace.review.marks[batch.key] = Marks(batch.name, {3: CONFIRMED}, {3: "Rang her “GP”"})
    return workspace


def whole():
    """A classifier with a threshold and two baselines, after a regressor with one."""
    workspace = untrained()
    dataset = workspace.dataset
    workspace.trained = training.train(dataset, monotone={"age": 1})
    workspace.others = (training.train(dataset, "nam", beside=True, max_steps=20),)
    roles = replace(dataset.roles, target="ill", task="classification", features=("age", "town"))
    workspace.set_dataset(dataset := loading.with_roles(dataset, roles))
    workspace.trained = training.train(dataset).at_threshold(0.3)
    workspace.others = (
        training.train(dataset, "boosted", beside=True),
        training.train(dataset, "nam", beside=True, max_steps=20),
    )
    picks = workspace.trained.picks
    picks.feature, picks.references = "age", {"town": "Rye", "age": 40.0}
    picks.edits = {2: {"age": 61.5, "town": "Ely", "seen": datetime.date(2024, 1, 31), "x": None}}
    picks.focus.select([4, 7])
    workspace.train_options.named_pairs, workspace.selected_row = [("age", "town")], 5
    return workspace


def added(store, exported):
    """Store a project file as a new project, and give its id."""
    name, project = project_file.read(io.BytesIO(exported))
    workspace = project.workspace(name)
    store.keep(workspace)
    store.flush()
    return workspace.id
