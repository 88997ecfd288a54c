"""Blocks of time that stand as groups where held-out errors run on."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evinam_core.data.intraclass import design_effect
from evinam_core.data.serial import time_blocks


def blocks_of_time(
    times: Sequence[np.ndarray], rows: pd.DataFrame, groups: np.ndarray | None = None
) -> np.ndarray | None:
    """Each row's block, if the errors of these `outcomes` run on, in sign or in size.

    None if they do not, along any of the encoded ``times``, or if the ``groups`` matter more.
    """
    signed = (rows["actual"] - rows["predicted"]).to_numpy(float)
    errors = (np.sign(signed) if "confidence" in rows else signed, rows["miss"].to_numpy(float))
    found = [tried for each in times for kind in errors if (tried := time_blocks(each, kind))]
    if not found:
        return None
    blocks, effect = max(found, key=lambda each: each[1])
    return blocks if effect > max(design_effect(kind, groups) for kind in errors) else None
