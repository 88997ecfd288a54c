"""Dataclasses and named tuples to JSON, and back, by their type annotations.

The annotations decide what is built. A tag in the file only picks among a union's members. A
field that a file lacks takes its default, if it has one.
"""

import datetime
import inspect
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from evinam_core.records import labels

_COLLECTIONS = (tuple, list, set, frozenset)


def is_record(kind: Any) -> bool:
    return isinstance(kind, type) and (is_dataclass(kind) or hasattr(kind, "_fields"))


@cache
def hints_of(record: Any, *named: type) -> dict[str, Any]:
    """A record's fields, and their annotations, which may mention the ``named`` classes as text."""
    hints = get_type_hints(record, localns={each.__name__: each for each in named})
    names = [field.name for field in fields(record)] if is_dataclass(record) else record._fields
    return {name: hints[name] for name in names}


@cache
def options_of(hint: Any) -> tuple[Any, ...]:
    """The types that an annotation allows."""
    if isinstance(hint, TypeVar):
        return options_of(hint.__bound__)
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


class Codec(ABC):
    """Walks records and collections. A format extends it with the values that JSON cannot hold.

    A ``place`` is the path from the root record to a value.
    """

    @abstractmethod
    def tag(self, record: type) -> str | None:
        """The name that tells this record from the others in a union."""

    @abstractmethod
    def require(self, holds: Any, fault: str) -> None:
        """Refuse the file as damaged unless this holds."""

    def hints(self, record: type) -> dict[str, Any]:
        return hints_of(record)

    def write(self, value: Any, hint: Any, place: str) -> Any:
        """``value`` as JSON."""
        if value is None:
            return None
        options = options_of(hint)
        if is_record(type(value)) and type(value) in options:
            tag = self.tag(type(value))
            return ({} if tag is None else {"type": tag}) | {
                name: self.write(getattr(value, name), part, f"{place}/{name}")
                for name, part in self.hints(value.__class__).items()
            }
        hint = options[0]
        kind = get_origin(hint) or hint
        if kind in _COLLECTIONS:
            items = list(value) if kind in (tuple, list) else sorted(value, key=repr)
            return self._each(self.write, items, hint, place)
        if kind in (dict, Mapping):
            # Copied in one step, in case another thread adds to it.
            (keys, part), pairs = get_args(hint), dict(value).items()
            if keys is str:
                return {key: self.write(item, part, f"{place}/{key}") for key, item in pairs}
            return [
                [self.write(key, keys, place), self.write(item, part, place)] for key, item in pairs
            ]
        if len(set(options) - {NoneType}) == 1 and kind in (bool, int, float):
            value = kind(value)
        return self.write_leaf(value, kind, place)

    def read(self, written: Any, hint: Any, place: str) -> Any:
        """The reverse of ``write``."""
        options, fault = options_of(hint), f"{place} is not what it should be"
        if written is None and NoneType in options:
            return None
        hint = options[0]
        kind = get_origin(hint) or hint
        if is_record(kind):
            self.require(isinstance(written, dict), fault)
            tag, given = written.get("type"), written.keys() - {"type"}
            named = [option for option in options if is_record(option) and self.tag(option) == tag]
            self.require(named, fault)
            hints = self.hints(named[0])
            self.require(_required(named[0]) <= given <= hints.keys(), fault)
            return named[0](
                **{name: self.read(written[name], hints[name], f"{place}/{name}") for name in given}
            )
        if kind in _COLLECTIONS:
            self.require(isinstance(written, list), fault)
            return kind(self._each(self.read, written, hint, place))
        if kind in (dict, Mapping):
            keys, part = get_args(hint)
            pairs = written.items() if keys is str else written
            return {
                self.read(key, keys, place): self.read(item, part, place) for key, item in pairs
            }
        value = self.read_leaf(written, kind, place)
        if kind is float and type(value) is int:
            return float(value)
        self.require(any(_allows(option, value) for option in options), fault)
        return value

    def write_leaf(self, value: Any, kind: Any, place: str) -> Any:
        """A value that is neither a record nor a collection. ``kind`` is its annotated type."""
        return labels.write(value)

    def read_leaf(self, written: Any, kind: Any, place: str) -> Any:
        return labels.read(written)

    def _each(self, convert: Any, items: list[Any], hint: Any, place: str) -> list[Any]:
        parts = get_args(hint)
        if get_origin(hint) is not tuple or parts[-1] is ...:
            parts = parts[:1] * len(items)
        pairs = enumerate(zip(items, parts, strict=True))
        return [convert(item, part, f"{place}/{index}") for index, (item, part) in pairs]


@cache
def _required(record: type) -> set[str]:
    parameters = inspect.signature(record).parameters
    return {name for name, each in parameters.items() if each.default is each.empty}


def _allows(hint: Any, value: Any) -> bool:
    kind = get_origin(hint) or hint
    if kind is Literal:
        return value in get_args(hint)
    if kind in (datetime.date, datetime.datetime):
        return isinstance(value, kind)
    return kind in (Any, Hashable, object) or type(value) is kind
