"""The errors that EviNAM raises on purpose, and its warnings. They are written for the user."""

from collections.abc import Iterator
from contextlib import contextmanager

# torch raises a RuntimeError with one of these, by platform and device, and never a MemoryError.
_TORCH_OUT_OF_MEMORY = ("can't allocate memory", "not enough memory", "out of memory", "bad_alloc")


class EviNAMError(Exception):
    """The base of EviNAM's errors. Catch this to show a message instead of a traceback.

    Examples
    --------
    >>> from evinam_core import read_table
    >>> try:
    ...     read_table(b"")
    ... except EviNAMError as error:
    ...     print(error)
    The file is empty.
    """


class InputError(EviNAMError, ValueError):
    """A table, file or setting cannot be used. The message names the cause.

    Examples
    --------
    >>> from evinam_core import read_table
    >>> read_table(b"", name="sales.csv")
    Traceback (most recent call last):
    evinam_core.errors.InputError: sales.csv: The file is empty.
    """


class TrainingDivergedError(EviNAMError, RuntimeError):
    """The loss or the fitted tables stopped being finite numbers.

    Examples
    --------
    >>> from evinam_core import EviNAMRegressor
    >>> model = EviNAMRegressor(evidence="learned", learning_rate=1e30)
    >>> try:
    ...     model.fit([[x] for x in range(6)], [-5, -3, -1, 2, 3, 5])
    ... except TrainingDivergedError:
    ...     print("Try a lower learning rate.")
    Try a lower learning rate.
    """


class TrainingCancelledError(EviNAMError):
    """The caller's ``cancel`` event was set while the model was training.

    Examples
    --------
    >>> from threading import Event
    >>> from evinam_core import EviNAMRegressor
    >>> stop = Event()
    >>> stop.set()
    >>> EviNAMRegressor().fit([[x] for x in range(6)], [-5, -3, -1, 2, 3, 5], cancel=stop)
    Traceback (most recent call last):
    evinam_core.errors.TrainingCancelledError: Training was cancelled.
    """


class OutOfMemoryError(EviNAMError, MemoryError):
    """The computer, or its GPU, has too little memory for the table."""


class DeviceWarning(UserWarning):
    """``device="auto"`` tried a GPU, which failed, and so used the CPU."""


class PercentageWarning(UserWarning):
    """A table has 12% as 12, for a model that seems to have been trained on 0.12."""


class UnusedSettingWarning(UserWarning):
    """A setting was changed that has no effect with the others."""


@contextmanager
def memory_errors() -> Iterator[None]:
    """Turn each library's way of running out of memory into `OutOfMemoryError`."""
    try:
        yield
    except EviNAMError:
        raise
    except (MemoryError, RuntimeError) as error:
        text = str(error)
        if isinstance(error, RuntimeError) and not any(s in text for s in _TORCH_OUT_OF_MEMORY):
            raise
        if "CUDA" in text:
            raise OutOfMemoryError(
                "The GPU ran out of memory. Choose the CPU, or fewer rows or features."
            ) from error
        raise OutOfMemoryError(
            "This computer ran out of memory. Try fewer rows or features."
        ) from error
