"""Saving a model, and loading it again. docs/model-file.md describes the format."""

import io
import os
from pathlib import Path
from typing import BinaryIO

from evinam_core.base import EviNAM
from evinam_core.errors import InputError
from evinam_core.estimators import EviNAMClassifier, EviNAMRegressor
from evinam_core.files import atomic_write
from evinam_core.model_file import archive, checks, records
from evinam_core.model_file.contents import Model


def to_bytes(model: EviNAM) -> bytes:
    """The model's file. It is read back first, so that no file is given out that will not open."""
    if not hasattr(model, "fitted_"):
        raise InputError("The model has not been trained, so there is nothing to save.")
    arrays: archive.Arrays = {}
    data = archive.pack(records.write(Model.of(model), Model, "model", arrays), arrays)
    try:
        load(io.BytesIO(data))
    except InputError as error:
        raise InputError(
            f"The model was not saved, since its file would not open. {error}"
        ) from None
    return data


def save(model: EviNAM, path: str | os.PathLike[str]) -> None:
    """Write the model to ``path``. If that fails, a file that was there stays as it was."""
    with atomic_write(path) as file:
        file.write(to_bytes(model))


def load(source: str | os.PathLike[str] | BinaryIO) -> EviNAMRegressor | EviNAMClassifier:
    """The model in a file, on the CPU. Nothing in the file is run as code.

    A file that is damaged, foreign, too large or of a newer version raises ``InputError``.

    >>> import tempfile
    >>> X, y = [[1], [2], [3], [4], [5], [6]], [2.1, 3.9, 6.2, 7.8, 10.1, 12.0]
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
    record, arrays = archive.unpack(source)
    with archive.as_damage("its description of the model makes no sense"):
        saved = records.read(record, Model, "model", arrays)
        archive.require(not arrays, "it holds arrays that belong to nothing")
        checks.check_tables(saved)
        model = saved.estimator()
    with archive.as_damage("the model in it does not work"):
        checks.try_out(model)
    return model
