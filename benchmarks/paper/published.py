"""The paper's own figures, to stand beside ours."""

from pathlib import Path

import pandas as pd

# These are stated in the text of its section 4.
FORWARDING_RANKS = {"nll": (1.6, 1.4), "crps": (1.4, 1.6), "mae": (1.4, 1.6)}
"""EviNAM's average rank with the link at each feature (A1) and at the sum (A2)."""
DENSE = {"der": 0.23, "dec": 0.90}
ADDITIVE = {"der": 0.49, "dec": 0.71}
"""The dense networks' MAE and accuracy on five tables, and EviNAM's beside them."""
SECONDS_PER_100_EPOCHS = {
    "regression": {"nam": 82, "namlss": 106, "ensnam": 342, "learned": 120},
    "classification": {"namlss": 46, "ensnam": 155, "learned": 48},
}
R_SQUARED_2D = {"der": 0.9429, "learned": 0.9210}


def tables(data_dir: Path | None) -> pd.Series | None:
    """Tables 2 and 3 by metric, table and method, if the folder has a ``paper_tables.csv``."""
    if not data_dir or not (path := data_dir / "paper_tables.csv").is_file():
        return None
    frame = pd.read_csv(path).replace({"metric": {"calibration": "calibration_error"}})
    return frame.set_index(["metric", "dataset", "method"])["mean"]
