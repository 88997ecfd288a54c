"""Small fits run on one thread: sharing out their many tiny steps costs more than it gains."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

import torch
from threadpoolctl import ThreadpoolController

from evinam_core.model import budgets


def suited_to(n_cells: int) -> AbstractContextManager:
    """Limits the calling thread only; ``torch.set_num_threads`` would reach other fits too."""
    if torch.get_num_threads() == 1 or n_cells >= budgets.CELLS_FOR_THREADS:
        return nullcontext()
    return _openmp().limit(limits=1)


@cache
def _openmp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
