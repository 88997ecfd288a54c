"""An estimate of the memory that an object holds, through everything it refers to."""

import sys
from types import FunctionType, ModuleType

import numpy as np
import pandas as pd


def held_bytes(root: object) -> int:
    """Add up the tables, arrays, tensors and bytes reachable from ``root``, each once."""
    seen: set[int] = set()
    pending = [root]
    total = 0
    while pending:
        item = pending.pop()
        if id(item) in seen or isinstance(item, type | ModuleType | FunctionType):
            continue
        seen.add(id(item))
        if isinstance(item, pd.DataFrame | pd.Series):
            total += int(np.sum(item.memory_usage(deep=True)))
        elif isinstance(size := getattr(item, "nbytes", None), int):
            total += size
        else:
            total += sys.getsizeof(item)
            if isinstance(item, dict):
                pending.extend(item.values())
            elif isinstance(item, list | tuple | set | frozenset):
                pending.extend(item)
            elif hasattr(item, "__dict__"):
                pending.append(vars(item))
    return total
