"""Write the current format's fixtures. Those of a released format are never written again.

python -m tests.dashboard.workspace.store.write_fixture
"""

import json
import shutil
from pathlib import Path

from dashboard.workspace.store import Store, project_file
from dashboard.workspace.store.schema import VERSION
from tests.dashboard.workspace.store import examples

FIXTURES = Path(__file__).parent / "fixtures"
ID = "0123456789abcdef"


def answers(workspace):
    """What a project must still say in every later version."""
    rows = workspace.dataset.table.head(5)
    return {
        "chances": workspace.trained.model.predict_proba(rows)[:, 1].tolist(),
        "misses": [each.evaluation.outcomes["miss"].mean() for each in workspace.earlier],
    }


if __name__ == "__main__":
    folder, workspace = FIXTURES / f"v{VERSION}", examples.whole()
    shutil.rmtree(folder, ignore_errors=True)
    store, workspace.id = Store(folder), ID
    store.keep(workspace)
    (FIXTURES / f"v{VERSION}{project_file.SUFFIX}").write_bytes(store.export(ID))
    # The exported file has all the other files, so only the database is kept beside it.
    (folder / ID / "project.sqlite").replace(FIXTURES / f"v{VERSION}.sqlite")
    shutil.rmtree(folder)
    (FIXTURES / f"v{VERSION}.json").write_text(json.dumps(answers(workspace), indent=1) + "\n")
