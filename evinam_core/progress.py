"""How a running fit reports to its caller, and how the caller stops it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event

from evinam_core.errors import TrainingCancelledError, TrainingDivergedError


@dataclass(frozen=True)
class Progress:
    """One point of the loss curve, as ``fit`` hands it to its ``progress``.

    Attributes
    ----------
    fraction : float
        How much of the fit is done. It never falls, and ends at 1.
    loss : float

    Examples
    --------
    >>> from evinam_core import EviNAMRegressor
    >>> X, y, points = [[x] for x in range(6)], [-5, -3, -1, 2, 3, 5], []
    >>> model = EviNAMRegressor().fit(X, y, progress=points.append)
    >>> points[-1].fraction
    1.0
    """

    fraction: float
    loss: float


@dataclass
class Monitor:
    """Passes progress on, keeps the loss curve, and stops a cancelled or diverged fit."""

    progress: Callable[[Progress], None] | None = None
    cancel: Event | None = None
    losses: list[float] = field(default_factory=list)
    fraction: float = 0.0

    def check(self, loss: float = 0.0) -> None:
        """Raise if the fit should not go on. Cheap enough for every inner step."""
        if self.cancel is not None and self.cancel.is_set():
            raise TrainingCancelledError("Training was cancelled.")
        if not math.isfinite(loss):
            raise TrainingDivergedError(
                "Training diverged: the loss is no longer a finite number. "
                "Try a lower learning rate or regularisation."
            )

    def report(self, fraction: float, loss: float) -> None:
        self.check(loss)
        self.losses.append(loss)
        self.fraction = max(self.fraction, fraction)
        if self.progress is not None:
            self.progress(Progress(self.fraction, loss))

    def part(self, index: int, n_parts: int) -> "Monitor":
        """For one of several fits in a row, which share the progress between them."""
        return Monitor(
            lambda point: self.report((index + point.fraction) / n_parts, point.loss), self.cancel
        )

    def finish(self) -> list[float]:
        """Report the end, too late to cancel, and give the loss curve."""
        self.cancel = None
        self.report(1.0, self.losses[-1])
        return self.losses
