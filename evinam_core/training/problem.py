"""What every method is given to train on."""

from dataclasses import dataclass

import numpy as np
import torch

from evinam_core.data.columns import Column
from evinam_core.progress import Monitor


@dataclass(frozen=True)
class Problem:
    columns: tuple[Column, ...]
    values: list[np.ndarray]
    """The encoded columns."""
    y: np.ndarray
    """Class numbers, or the target itself when ``n_classes`` is 0."""
    n_classes: int
    generator: torch.Generator
    device: torch.device
    monitor: Monitor
