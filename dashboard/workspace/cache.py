"""Results that the pages worked out for a model."""

from collections.abc import Callable, Hashable
from typing import TypeVar, cast

T = TypeVar("T")


class Cache:
    """The most recently used results of each kind. Any of them can be worked out again."""

    def __init__(self) -> None:
        self._results: dict[str, dict[Hashable, object]] = {}

    def get(self, kind: str, key: Hashable, make: Callable[[], T], most: int = 1) -> T:
        """``make()``, remembered for the last ``most`` keys of its ``kind``."""
        results = self._results.setdefault(kind, {})
        result = cast(T, results.pop(key)) if key in results else make()
        self.put(kind, key, result, most)
        return result

    def put(self, kind: str, key: Hashable, result: object, most: int = 1) -> None:
        results = self._results.setdefault(kind, {})
        results[key] = result
        for old in list(results)[:-most]:
            results.pop(old, None)

    def has(self, kind: str, key: Hashable = None) -> bool:
        return key in self._results.get(kind, {})

    def peek(self, kind: str, key: Hashable = None) -> object:
        """The remembered result, or None."""
        return self._results.get(kind, {}).get(key)
