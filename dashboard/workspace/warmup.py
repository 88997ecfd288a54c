"""Load the slow libraries in the background, while the visitor reads the first page.

Two threads that import one package can deadlock or see it half made. So one thread imports them
all, and whatever needs them waits for it.
"""

import gc
import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

# What pages may use before there is a model.
_LIBRARIES = (
    "scipy.stats",
    "sklearn.datasets",
    "sklearn.metrics",
    "statsmodels.datasets",
    "statsmodels.nonparametric.smoothers_lowess",
    "plotly.data",
    "pyarrow.pandas_compat",
    "evinam_core.diagnostics.scoring",
)
_TRAINING = (
    "evinam_core.estimators.loading",
    "evinam_core.baselines",
    "evinam_core.diagnostics.trial",
    "evinam_core.diagnostics.advice",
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


@contextmanager
def importing() -> Iterator[None]:
    """Import large libraries without the garbage collector, and keep it off them afterwards.

    Their objects last until exit, and searching them again and again is a third of a short run.
    """
    before = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > before:
            gc.freeze()
        gc.enable()


def _warm_up() -> None:
    try:
        with importing():
            for name in _LIBRARIES:
                import_module(name)
            libraries_ready.set()
            for name in _TRAINING:
                import_module(name)
    except Exception:
        _LOG.exception("The warm-up failed")
    finally:
        libraries_ready.set()
        training_ready.set()
