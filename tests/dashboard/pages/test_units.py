"""A currency that the file's numbers had comes back in the sentences."""

import re

import numpy as np
import pandas as pd

from dashboard.widgets import report
from dashboard.workspace import loading, training
from dashboard.workspace.facts import Upload
from evinam_core.data.read.options import ReadOptions
from tests.dashboard.charts import install, text_of


def test_sentences_have_the_files_units(open_page, workspace):
    weight, noise = np.random.default_rng(0).integers(1, 90, (2, 100))
    table = pd.DataFrame({"weight": weight, "price": 20 * weight + noise}).astype(str)
    content = table.assign(weight=table["weight"] + " kg", price="$" + table["price"]).to_csv(
        index=False
    )
    dataset = loading.load(Upload("parcels.csv", content.encode()), ReadOptions())
    trained = install(workspace, training.train(dataset, link="identity"))

    assert re.search(r"by \*\*\\\$\d.*missed by \\\$\d", text_of(open_page("train")))
    assert re.search(r"\d kg\*\* \(\\?\+\\\$\d.*\(−\\\$\d", text_of(open_page("features")))
    assert open_page("rows").metric[0].value.startswith(r"\$")
    page = report._page(trained).decode()
    assert "would have missed by $" in page
    assert "kg</b> (+$" in page
