"""A model's parts to a file, and back. docs/model-file.md describes the format."""

from typing import BinaryIO

from evinam_core.model_file import archive, checks, migrations
from evinam_core.model_file.archive import as_damage
from evinam_core.model_file.checks import try_out
from evinam_core.model_file.records import ModelCodec
from evinam_core.model_file.schema import SavedModel

__all__ = ["SavedModel", "as_damage", "read", "try_out", "write"]


def write(saved: SavedModel) -> bytes:
    """The file's bytes, in the current format."""
    arrays: archive.Arrays = {}
    return archive.pack(ModelCodec(arrays).write(saved, SavedModel, "model"), arrays)


def read(file: BinaryIO) -> SavedModel:
    """The contents of a file of any released format, in the current form."""
    version, record, arrays = archive.unpack(file)
    with as_damage("its description of the model makes no sense"):
        saved = ModelCodec(arrays).read(migrations.upgrade(record, version), SavedModel, "model")
        archive.require(not arrays, "it holds arrays that belong to nothing")
        checks.check_tables(saved)
    return saved
