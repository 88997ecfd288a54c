"""A project to its parts, and back.

A part is a JSON record or a file, and refers to other parts by name. What several records share,
such as a table, is one part, and is one object again when it is read.
"""

import json
import math
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module
from types import ModuleType, NoneType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dashboard.workspace import warmup
from dashboard.workspace.cache import Cache
from dashboard.workspace.dataset import Dataset
from dashboard.workspace.facts import Facts, Upload
from dashboard.workspace.forms import TrainOptions
from dashboard.workspace.picks import Picks
from dashboard.workspace.review import Marks, NewTable
from dashboard.workspace.store import cells, checks, errors, frames
from dashboard.workspace.store.schema import Project, part_name
from dashboard.workspace.trained import Trained
from evinam_core.data.openml_sets import About
from evinam_core.data.roles import Roles
from evinam_core.data.samples import SAMPLES, Sample
from evinam_core.model.protocols import Model
from evinam_core.records.codec import Codec, hints_of, options_of

# The members of unions need a tag. Like the fields' names, the tags belong to the format.
_TAGS = {"Upload": "upload", "About": "openml", "SavedGlassBox": "evinam"}
_IN_PARQUET: dict[type, tuple[Callable[..., Any], Callable[..., Any]]] = {
    pd.DataFrame: (frames.write_frame, frames.read_frame),
    pd.Series: (frames.write_series, frames.read_series),
    np.ndarray: (frames.write_array, frames.read_array),
}
# Each of these is a part of its own. Nothing changes one in place, so it is encoded only once.
_FIXED = (Dataset, Sample, Upload, About, NewTable, Model, *_IN_PARQUET)
# These are parts too, so that changing one leaves the others unwritten.
_CHANGING = (Trained, Marks)


class _Known(NamedTuple):
    """An object that has been written or read, with its part and all those that it refers to."""

    value: weakref.ref[Any]
    name: str
    names: frozenset[str]


class Parts(Codec):
    """One project's parts. ``unstored`` has the content of those that `encode` has made."""

    def __init__(self) -> None:
        self.unstored: dict[str, bytes] = {}
        self._known: dict[int, _Known] = {}
        self._names: set[str] = set()
        self._source: Mapping[str, bytes] = {}
        self._objects: dict[tuple[str, Any], Any] = {}
        self._read_bytes, self._most_bytes = 0, math.inf
        self._models: ModuleType | None = None

    def encode(self, project: Project) -> tuple[str, set[str]]:
        """The name of the root part, and the names of all the parts."""
        self._known = {key: each for key, each in self._known.items() if each.value() is not None}
        self._names = set()
        root = self._put_json(self.write(project, Project, "project"))
        wanted = self._names.union(*(each.names for each in self._known.values()))
        self.unstored = {name: each for name, each in self.unstored.items() if name in wanted}
        return root, self._names

    def decode(
        self, root: str, source: Mapping[str, bytes], most_bytes: float = math.inf
    ) -> Project:
        """``most_bytes`` bounds the memory that a few small, hostile parts can unpack to."""
        self._source, self._most_bytes = source, most_bytes
        try:
            with errors.as_damage("its contents make no sense"):
                project: Project = self.read(json.loads(self._get(root)), Project, "project")
                checks.check(project)
                return project
        finally:
            self._source, self._objects = {}, {}

    def tag(self, record: type) -> str | None:
        return _TAGS.get(record.__name__)

    def require(self, holds: Any, fault: str) -> None:
        errors.require(holds, fault)

    def hints(self, record: type) -> dict[str, Any]:
        if record is Trained:
            return hints_of(record, *self._with_models().NAMED_IN_TRAINED)
        return hints_of(record, Facts, Roles)

    def write(self, value: Any, hint: Any, place: str) -> Any:
        if value is None or hint is Cache:
            return None
        kind = options_of(hint)[0]
        if kind in _CHANGING:
            return self._put_json(super().write(value, hint, place))
        if not self._is_fixed(kind):
            return super().write(value, hint, place)
        known = self._known.get(id(value))
        if known is None or known.value() is not value:
            with self._collecting() as names:
                name = self._put_json(self._write_fixed(value, hint, place))
            known = self._remember(value, name, names)
        self._names |= known.names
        return known.name

    def read(self, written: Any, hint: Any, place: str) -> Any:
        if hint is Cache:
            return Cache()
        if written is None and NoneType in options_of(hint):
            return None
        kind = options_of(hint)[0]
        if kind in (Picks, TrainOptions):
            return self._read_choices(written, kind, place)
        if kind in _CHANGING:
            return super().read(json.loads(self._get(written)), hint, place)
        if not self._is_fixed(kind):
            return super().read(written, hint, place)
        if (written, kind) not in self._objects:
            with self._collecting() as names:
                value = self._read_fixed(json.loads(self._get(written)), hint, place)
            self._objects[written, kind] = value
            self._remember(value, written, names)
        value = self._objects[written, kind]
        self._names |= self._known[id(value)].names
        return value

    def write_leaf(self, value: Any, kind: Any, place: str) -> Any:
        if kind is bytes:
            return self._put(value, "evinam" if place.endswith("/model/file") else "bin")
        return cells.write(value)

    def read_leaf(self, written: Any, kind: Any, place: str) -> Any:
        return self._get(written) if kind is bytes else cells.read(written)

    def _write_fixed(self, value: Any, hint: Any, place: str) -> Any:
        kind = options_of(hint)[0]
        if isinstance(value, Sample):
            return {"sample": next(key for key in SAMPLES if SAMPLES[key].title == value.title)}
        if kind in _IN_PARQUET:
            return _IN_PARQUET[kind][0](value, self._put)
        if self._models is not None and kind in self._models.SAVED_AS:
            value, hint = self._models.saved(value), self._models.SAVED_AS[kind]
        return super().write(value, hint, place)

    def _read_fixed(self, written: Any, hint: Any, place: str) -> Any:
        kind = options_of(hint)[0]
        if kind is Sample and "sample" in written:
            return SAMPLES[written["sample"]]
        if kind in _IN_PARQUET:
            value = _IN_PARQUET[kind][1](written, self._get)
            self._spend(value.nbytes if kind is np.ndarray else np.sum(value.memory_usage()))
            return value
        if self._models is not None and kind in self._models.SAVED_AS:
            return super().read(written, self._models.SAVED_AS[kind], place).restored()
        return super().read(written, Upload | About if kind is Sample else hint, place)

    def _read_choices(self, written: Any, kind: type, place: str) -> Any:
        """A choice that is unknown or of the wrong type is not worth refusing a project for."""
        choices, hints = {}, self.hints(kind)
        for name in hints.keys() & written.keys():
            with suppress(errors.ProjectError, ValueError, TypeError):
                choices[name] = self.read(written[name], hints[name], f"{place}/{name}")
        return kind(**choices)

    def _is_fixed(self, kind: Any) -> bool:
        return kind in _FIXED or (self._models is not None and kind in self._models.SAVED_AS)

    def _with_models(self) -> ModuleType:
        """A project without models opens without waiting for torch."""
        if self._models is None:
            warmup.training_ready.wait()
            self._models = import_module("dashboard.workspace.store.models")
        return self._models

    def _remember(self, value: Any, name: str, names: set[str]) -> _Known:
        self._known[id(value)] = known = _Known(weakref.ref(value), name, frozenset(names))
        return known

    @contextmanager
    def _collecting(self) -> Iterator[set[str]]:
        """The names of the parts that the block writes or reads."""
        outer, self._names = self._names, set()
        yield self._names
        self._names = outer

    def _put_json(self, record: Any) -> str:
        return self._put(json.dumps(record, allow_nan=False).encode(), "json")

    def _put(self, content: bytes, suffix: str) -> str:
        name = part_name(content, suffix)
        self.unstored[name] = content
        self._names.add(name)
        return name

    def _get(self, name: str) -> bytes:
        errors.require(name in self._source, "a part of it is missing")
        self._names.add(name)
        self._spend(len(self._source[name]))
        return self._source[name]

    def _spend(self, size: int) -> None:
        self._read_bytes += size
        errors.check_size(self._read_bytes, self._most_bytes)
