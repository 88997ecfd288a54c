"""Model files and project files, which open as a project wherever they are dropped."""

import io

from dashboard.workspace import training
from dashboard.workspace.desk import Desk
from dashboard.workspace.facts import Upload
from dashboard.workspace.state import Workspace
from dashboard.workspace.store import project_file
from evinam_core.data.read.archives import MODEL_MANIFEST


def is_one(file: Upload) -> bool:
    """Whether it is a model or a project, even one that is cut short or has another name."""
    return _is_project(file) or project_file.begins_with(file.content, MODEL_MANIFEST)


def open_on(desk: Desk, file: Upload) -> Workspace:
    """Make it the desk's open project. If that raises `InputError`, nothing has changed."""
    content = io.BytesIO(file.content)
    if _is_project(file):
        return desk.add(content)
    return desk.start(training.open_file(file.name, content))


def _is_project(file: Upload) -> bool:
    return project_file.begins_with(file.content, project_file.MANIFEST)
