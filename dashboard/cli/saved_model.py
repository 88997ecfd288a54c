"""The model that ``score``, ``report`` and ``export`` work with."""

from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING

import evinam_core
from dashboard.workspace.warmup import importing

if TYPE_CHECKING:
    from evinam_core.model.protocols import GlassBox


def open_model(path: Path, expect_new: tuple[str, ...]) -> "GlassBox":
    """The saved model, told in which features to expect new values."""
    with importing():
        model = evinam_core.load(path)
    features = expected_features(model, expect_new)
    return model.expecting_new(features) if features else model


def expected_features(model: "GlassBox", expect_new: tuple[str, ...]) -> list[Hashable]:
    """The features that ``--expect-new`` names, as the model spells them."""
    from evinam_core.data.columns import match_columns

    names = [column.name for column in model.columns_]
    lacking = "The model has no feature {} for --expect-new."
    return [names[at] for at in match_columns(expect_new, [str(name) for name in names], lacking)]
