"""The model that ``score`` and ``report`` work with."""

from pathlib import Path
from typing import TYPE_CHECKING

import evinam_core
from dashboard.cli.terminal import importing

if TYPE_CHECKING:
    from evinam_core.model.protocols import GlassBox


def open_model(path: Path, expect_new: tuple[str, ...]) -> "GlassBox":
    """The saved model, told in which features to expect new values."""
    with importing():
        from evinam_core.data.columns import match_columns

        model = evinam_core.load(path)
    names = [column.name for column in model.columns_]
    lacking = "The model has no feature {} for --expect-new."
    found = match_columns(expect_new, [str(name) for name in names], lacking)
    return model.expecting_new([names[at] for at in found]) if found else model
