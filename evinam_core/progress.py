"""How a running fit reports to its caller, and how the caller stops it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event

from evinam_core.errors import TrainingCancelledError, TrainingDivergedError


@dataclass(frozen=True)
class Progress:
    """One point of the loss curve. ``fraction`` never falls, and ends at 1."""

    fraction: float
    loss: float


@dataclass
class Monitor:
    """Passes progress on, keeps the loss curve, and stops a cancelled or diverged fit."""

    progress: Callable[[Progress], None] | None = None
    cancel: Event | None = None
    losses: list[float] = field(default_factory=list)

    def check(self, loss: float = 0.0) -> None:
        """Raise if the fit should not go on. Cheap enough for every inner step."""
        if self.cancel is not None and self.cancel.is_set():
            raise TrainingCancelledError("Training was cancelled.")
        if not math.isfinite(loss):
            raise TrainingDivergedError(
                "Training diverged: the loss is no longer a finite number. "
                'With evidence="learned", try a lower learning rate or regularisation.'
            )

    def report(self, fraction: float, loss: float) -> None:
        self.check(loss)
        self.losses.append(loss)
        if self.progress is not None:
            self.progress(Progress(fraction, loss))
