"""The held-out chances by which a two-class model's threshold is chosen."""

from dashboard.workspace.comparison import evaluation
from dashboard.workspace.trained import Trained
from evinam_core.diagnostics.outcomes import weights_of
from evinam_core.diagnostics.thresholds import OperatingPoints, has_both_classes


def operating_points(trained: Trained) -> OperatingPoints | None:
    """For the class that the visitor wants to catch. None if the held-out rows lack a class."""
    tested, case = evaluation(trained), trained.picks.class_to_catch

    def compute() -> OperatingPoints | None:
        found, weights = tested.forecasts, weights_of(tested.outcomes)
        if len(tested.classes) != 2 or not has_both_classes(found.y, weights):
            return None
        return OperatingPoints.of(found.ours[:, 1], found.y, weights, case)

    return trained.cache.get("operating points", case, compute)
