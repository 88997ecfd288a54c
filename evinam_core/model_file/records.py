"""Dataclasses to JSON and arrays, and back, by their type annotations.

The annotations decide what is built. A tag in the file only picks among a union's members. A
field that a file lacks takes its default, if it has one.
"""

from collections.abc import Hashable
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
import torch
from torch import Tensor

from evinam_core.model_file import labels
from evinam_core.model_file.archive import Arrays, require
from evinam_core.model_file.schema import TAGS


@cache
def hints_of(record: type) -> dict[str, Any]:
    """A dataclass's fields, and their annotations."""
    hints = get_type_hints(record)
    return {field.name: hints[field.name] for field in fields(record)}


@cache
def options_of(hint: Any) -> tuple[Any, ...]:
    """The types that an annotation allows. At most one is neither a dataclass nor None."""
    if isinstance(hint, TypeVar):
        return options_of(hint.__bound__)
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def write(value: Any, hint: Any, place: str, arrays: Arrays) -> Any:
    """``value`` as JSON. Its arrays are added to ``arrays``, named after their ``place``."""
    if value is None:
        return None
    if is_dataclass(value) and type(value) in options_of(hint):
        return {"type": TAGS[type(value)]} | {
            name: write(getattr(value, name), part, f"{place}/{name}", arrays)
            for name, part in hints_of(value.__class__).items()
        }
    hint = options_of(hint)[0]
    kind = get_origin(hint) or hint
    if kind in (tuple, list):
        items = enumerate(zip(value, _item_hints(hint, len(value)), strict=True))
        return [write(item, part, f"{place}/{index}", arrays) for index, (item, part) in items]
    if kind is dict:
        part = get_args(hint)[1]
        return {key: write(item, part, f"{place}/{key}", arrays) for key, item in value.items()}
    if kind in (Tensor, np.ndarray):
        array = value.detach().cpu().numpy() if kind is Tensor else value
        if array.dtype == object:
            return [*map(labels.write, array)]
        arrays[f"{place}.npy"] = array
        return f"{place}.npy"
    return labels.write(kind(value) if kind in (bool, int, float) else value)


def read(written: Any, hint: Any, place: str, arrays: Arrays) -> Any:
    """The reverse of ``write``. Each array is taken out of ``arrays``, so none is used twice."""
    options, fault = options_of(hint), f"{place} is not what it should be"
    if written is None and NoneType in options:
        return None
    hint = options[0]
    kind = get_origin(hint) or hint
    if is_dataclass(kind):
        require(isinstance(written, dict), fault)
        tag, given = written.get("type"), written.keys() - {"type"}
        named = [option for option in options if option in TAGS and TAGS[option] == tag]
        require(named and _required(named[0]) <= given <= hints_of(named[0]).keys(), fault)
        parts = [(name, part) for name, part in hints_of(named[0]).items() if name in given]
        return named[0](
            **{name: read(written[name], part, f"{place}/{name}", arrays) for name, part in parts}
        )
    if kind in (tuple, list):
        require(isinstance(written, list), fault)
        items = enumerate(zip(written, _item_hints(hint, len(written)), strict=True))
        return kind(read(item, part, f"{place}/{index}", arrays) for index, (item, part) in items)
    if kind is dict:
        part = get_args(hint)[1]
        return {key: read(item, part, place, arrays) for key, item in written.items()}
    if kind is np.ndarray and isinstance(written, list):
        return np.fromiter(map(labels.read, written), dtype=object)
    if kind in (Tensor, np.ndarray):
        require(isinstance(written, str) and written in arrays, f"it lacks the array {place}")
        array = arrays.pop(written)
        return torch.from_numpy(array).clone() if kind is Tensor else array
    value = labels.read(written)
    if kind is Literal:
        require(value in get_args(hint), fault)
    elif kind is float and type(value) is int:
        return float(value)
    else:
        require(kind in (Any, Hashable) or type(value) is kind, fault)
    return value


def _required(record: type) -> set[str]:
    return {f.name for f in fields(record) if f.default is f.default_factory is MISSING}


def _item_hints(hint: Any, length: int) -> tuple[Any, ...]:
    parts = get_args(hint)
    return parts[:1] * length if get_origin(hint) is list or parts[-1] is ... else parts
