"""A model's records to JSON and arrays, and back."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from evinam_core.model_file import archive
from evinam_core.model_file.schema import TAGS
from evinam_core.records import labels
from evinam_core.records.codec import Codec


class ModelCodec(Codec):
    """Writing adds to ``arrays``. Reading takes each array out, so that none is used twice."""

    def __init__(self, arrays: archive.Arrays) -> None:
        self.arrays = arrays

    def tag(self, record: type) -> str:
        return TAGS[record]

    def require(self, holds: Any, fault: str) -> None:
        archive.require(holds, fault)

    def write_leaf(self, value: Any, kind: Any, place: str) -> Any:
        if kind not in (Tensor, np.ndarray):
            return super().write_leaf(value, kind, place)
        array = value.detach().cpu().numpy() if kind is Tensor else value
        if array.dtype == object:
            return [*map(labels.write, array)]
        self.arrays[f"{place}.npy"] = array
        return f"{place}.npy"

    def read_leaf(self, written: Any, kind: Any, place: str) -> Any:
        if kind not in (Tensor, np.ndarray):
            return super().read_leaf(written, kind, place)
        if kind is np.ndarray and isinstance(written, list):
            return np.fromiter(map(labels.read, written), dtype=object)
        present = isinstance(written, str) and written in self.arrays
        self.require(present, f"it lacks the array {place}")
        array = self.arrays.pop(written)
        return torch.from_numpy(array).clone() if kind is Tensor else array
