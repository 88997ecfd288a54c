"""The currencies and units that the reader took off a file's numbers, put back in sentences."""

import unicodedata
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field

from evinam_core.text.formatting import MISSING


@dataclass(frozen=True)
class Units:
    """``signs`` by column name. ``escape`` makes text safe in the page that it is for.

    >>> units = Units({"price": "$", "weight": "kg"})
    >>> units.plain("price", "−1,200"), units.plain("weight", "3"), units.plain("age", "40")
    ('−$1,200', '3 kg', '40')
    """

    signs: Mapping[str, str] = field(default_factory=dict)
    escape: Callable[[str], str] = str

    def plain(self, column: Hashable, number: str) -> str:
        """A written ``number`` with its column's unit, for text that is escaped later."""
        sign = self.signs.get(str(column), "")
        # "+3%" would read as an effect that multiplies.
        if sign in ("", "%") or number == MISSING:
            return number
        if unicodedata.category(sign[-1]) != "Sc":
            return f"{number} {sign}"
        digits = number.lstrip("+−")
        return number.removesuffix(digits) + sign + digits

    def escaped(self, column: Hashable, number: str) -> str:
        """`plain`, ready for the page."""
        return self.escape(self.plain(column, number))


NO_UNITS = Units()
