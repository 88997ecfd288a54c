"""The errors that EviNAM raises on purpose. Their messages are written for the user."""


class EviNAMError(Exception):
    """Base class of all of them: catch this to show a message instead of a traceback."""


class InputError(EviNAMError, ValueError):
    """A table, file or setting cannot be used. The message names the cause."""


class TrainingDivergedError(EviNAMError, RuntimeError):
    """The loss or the fitted tables stopped being finite numbers."""


class TrainingCancelledError(EviNAMError):
    """The caller's ``cancel`` event was set while the model was training."""
