"""The errors that EviNAM raises on purpose. Their messages are written for the user."""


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
