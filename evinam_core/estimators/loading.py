"""From a model file to an estimator."""

import os
from pathlib import Path
from typing import BinaryIO

from evinam_core import model_file
from evinam_core.errors import InputError
from evinam_core.estimators.classifier import EviNAMClassifier
from evinam_core.estimators.regressor import EviNAMRegressor


def load(source: str | os.PathLike[str] | BinaryIO) -> EviNAMRegressor | EviNAMClassifier:
    """The model in a file, on the CPU. Nothing in the file is run as code.

    A file that is damaged, foreign, too large or of a newer version raises ``InputError``.

    Parameters
    ----------
    source : str, Path or binary file
        What ``save`` or ``to_bytes`` wrote.

    Returns
    -------
    EviNAMRegressor or EviNAMClassifier

    Examples
    --------
    >>> import tempfile
    >>> X, y = [[1], [2], [3], [4], [5], [6]], [-4.9, -3.1, -0.8, 0.8, 3.1, 5.0]
    >>> model = EviNAMRegressor().fit(X, y)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model.save(Path(folder, "line.evinam"))
    ...     again = load(Path(folder, "line.evinam"))
    >>> again.predict(X).tolist() == model.predict(X).tolist()
    True
    """
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).open("rb") as file:
                return load(file)
        except OSError as error:
            raise InputError(f"Cannot read {source}: {str(error.strerror).lower()}.") from error
    saved = model_file.read(source)
    if saved.fitted.family.task == "regression":
        return EviNAMRegressor._restored(saved)
    return EviNAMClassifier._restored(saved)
