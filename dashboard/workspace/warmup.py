"""Load the slow libraries in the background, while the visitor reads the first page.

Two threads that import one package can deadlock or see it half made. So one thread imports them
all, and whatever needs them waits for it.
"""

import gc
import logging
import threading
from importlib import import_module

import numpy as np
import pandas as pd

import evinam_core

# What pages may use before there is a model.
_LIBRARIES = (
    "scipy.stats",
    "sklearn.datasets",
    "sklearn.metrics",
    "statsmodels.datasets",
    "statsmodels.nonparametric.smoothers_lowess",
    "plotly.data",
    "evinam_core.diagnostics.scoring",
)

_LOG = logging.getLogger(__name__)

# Both are set while no warm-up runs, since nothing then has to be waited for.
libraries_ready = threading.Event()
libraries_ready.set()
training_ready = threading.Event()
training_ready.set()


def start() -> None:
    """Begin the warm-up. Call it once, before any page is served."""
    libraries_ready.clear()
    training_ready.clear()
    threading.Thread(target=_warm_up, name="evinam-warm-up").start()


def _warm_up() -> None:
    gc.disable()  # Imports create many objects but little garbage, so collecting is wasted.
    try:
        for name in _LIBRARIES:
            import_module(name)
        libraries_ready.set()
        _tiny_fit()
        import_module("evinam_core.baselines")
        import_module("evinam_core.diagnostics.advice")
        # Garbage collection blocks every page. Freezing makes it skip the libraries' objects.
        gc.freeze()
    except Exception:
        _LOG.exception("The warm-up failed")
    finally:
        gc.enable()
        libraries_ready.set()
        training_ready.set()


def _tiny_fit() -> None:
    """torch imports much of itself only when it first optimises."""
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    model = evinam_core.EviNAMRegressor().fit(pd.DataFrame({"x": x}), x + noise)
    model.bands("x")
