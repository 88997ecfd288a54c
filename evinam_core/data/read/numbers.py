"""Read numbers as people write them: ``1.234,5``, ``$1,200``, ``(300)``, ``12 %``, ``£5k``."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evinam_core.data.read.grid import as_numpy, matches

_CURRENCY_CODES = "USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|zł|kr"
_SIGN = rf"(?:US|R|A|C|HK|NZ)?\p{{Sc}}|%|{_CURRENCY_CODES}"
_PLAIN = r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)"
_POINT_GROUPED = r"[-+]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"
_COMMA = r"[-+]?([1-9]\d{0,2}(\.\d{3})+(,\d*)?|\d*,\d+(e[-+]?\d+)?)"
_EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_LIMIT = r"^(?:[<>]=?|[≤≥]) ?"
_CURRENCY = rf"\p{{Sc}}|{_CURRENCY_CODES}"
_MULTIPLES = {
    1e3: r"k|thousand|tsd\.?",
    1e6: r"m|mm|mn|million|mio\.?",
    1e9: r"b|bn|billion|mrd\.?",
}
_DURATION = r"(?:(?P<hours>\d+):)?(?P<minutes>\d+):(?P<seconds>[0-5]\d(?:[.,]\d+)?)"


@dataclass(frozen=True, eq=False)
class Numbers:
    """Cells read with either decimal mark. They differ only for cells such as ``1,234``.

    ``mark`` is the decimal mark that the other cells prove. ``signs`` are the currency signs,
    percent signs and units that were taken off. A cell that is no number is NaN. ``vague`` marks
    cells such as ``>3`` and ``10K``, which may be labels. ``remarks`` say how such cells were read.
    """

    with_point: np.ndarray
    with_comma: np.ndarray
    mark: str | None
    signs: tuple[str, ...] = ()
    vague: np.ndarray | np.bool_ = np.False_
    remarks: tuple[str, ...] = ()

    @property
    def ambiguous(self) -> np.ndarray:
        """Which cells depend on the decimal mark."""
        return (self.with_point != self.with_comma) & ~np.isnan(self.with_point)


def plain_numbers(cells: pa.Array) -> Numbers | None:
    """The fast way, for decimals as programs write them; None if they need a closer look."""
    head = cells[:1000]
    mark = "," if matches(head, ".*,.*").any() else "."
    marked = head.filter(pc.match_substring(head, mark))
    if not len(marked) or matches(marked, _EITHER).all():
        return None
    if not matches(pc.replace_substring(head, ",", "."), f"{_PLAIN}|").all():
        return None
    if mark == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        values = as_numpy(pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    return None if np.isinf(values).any() else Numbers(values, values, mark)


def parse_numbers(cells: pa.Array) -> Numbers:
    """Read trimmed cells.

    >>> numbers = parse_numbers(pa.array(["1.234,5 €", "(7 €)", "2,500 €", "soon"]))
    >>> numbers.mark, numbers.with_comma.tolist(), numbers.signs
    (',', [1234.5, -7.0, 2.5, nan], ('€',))
    >>> parse_numbers(pa.array(["<0.5", "£753k", "£1.25m"])).with_point.tolist()
    [0.5, 753000.0, 1250000.0]
    """
    if not pc.any(pc.match_substring_regex(cells, r"[<>≤≥\pL]")).as_py():
        return _parse_in_full(cells)
    limited = as_numpy(pc.match_substring_regex(cells, _LIMIT))
    cells = pc.replace_substring_regex(cells, _LIMIT, "")
    money = as_numpy(pc.match_substring_regex(cells, _CURRENCY))
    cells, factors = _without_multiples(cells, money)
    numbers = _parse_in_full(cells)
    read, short = ~np.isnan(numbers.with_point), factors > 1
    remarks = {
        "Values written with < or > are read as the number at that limit": limited,
        "Short forms are read in full, such as 5k as 5,000 and 2m as 2,000,000": short,
    }
    point, comma = numbers.with_point.copy(), numbers.with_comma.copy()
    for values in (point, comma):
        values[short] = np.round(values[short] * factors[short], 3)
    return replace(
        numbers,
        with_point=point,
        with_comma=comma,
        vague=read & (limited | (short & ~money)),
        remarks=tuple(remark for remark, which in remarks.items() if (which & read).any()),
    )


def parse_durations(cells: pa.Array) -> Numbers:
    """Read trimmed cells of minutes and seconds, or of hours too, as seconds.

    >>> parse_durations(pa.array(["4:53", "61:10.5", "1:00:02"])).with_point.tolist()
    [293.0, 3670.5, 3602.0]
    """
    parts = pc.extract_regex(pc.replace_substring(cells, ",", "."), f"^{_DURATION}$").flatten()
    hours, minutes, seconds = (
        as_numpy(pc.if_else(pc.equal(part, ""), "0", part).cast(pa.float64())) for part in parts
    )
    values = 3600 * hours + 60 * minutes + seconds
    return Numbers(values, values, None, remarks=("Durations are read so that 4:53 is 293",))


def _without_multiples(cells: pa.Array, money: np.ndarray) -> tuple[pa.Array, np.ndarray]:
    """Take off the k of 753k and its like, and give the factor that each cell had."""
    # Without a currency sign, "300 K" is a temperature, and "2m" a length unless "5k" is beside it.
    thousands = matches(cells, r".*\dk").any()
    allowed = money | matches(cells, r".*\d(k|bn|(?-i:M)| ?(thousand|[mb]illion))")
    allowed |= thousands & matches(cells, r".*\d[mb]")
    factors = np.ones(len(cells))
    for factor, suffix in _MULTIPLES.items() if allowed.any() else ():
        pattern = rf"(\d) ?(?i:{suffix})((?: ?(?:{_CURRENCY}))?\)?)$"
        found = allowed & as_numpy(pc.match_substring_regex(cells, pattern))
        factors[found] = factor
        cells = pc.if_else(found, pc.replace_substring_regex(cells, pattern, r"\1\2"), cells)
    return cells, factors


def _parse_in_full(cells: pa.Array) -> Numbers:
    signs: tuple[str, ...] = ()
    percent = np.zeros(len(cells), dtype=bool)
    dressed = ~matches(cells, r"-?[\d.,]*")
    if dressed.any():
        bare, signs = _undress(cells.filter(dressed), whole_column=dressed.mean() >= 0.9)
        percent = as_numpy(pc.match_substring(cells, "%"))
        cells = pc.replace_with_mask(cells, pa.array(dressed), bare)

    plain = matches(cells, _PLAIN)
    point = _floats(cells, plain | matches(cells, _POINT_GROUPED), group=",")
    comma = _floats(cells, matches(cells, _COMMA), group=".")
    for_point = (np.isnan(comma) & ~np.isnan(point) & matches(cells, r".*[.,].*")).sum()
    for_comma = (np.isnan(point) & ~np.isnan(comma)).sum()
    mark = None if for_point == for_comma else "." if for_point > for_comma else ","
    point, comma = np.where(np.isnan(point), comma, point), np.where(np.isnan(comma), point, comma)

    # Beside 12%, a bare 0.15 is a fraction that lost its formatting.
    others = np.abs(point[~percent & np.isfinite(point)])
    if percent.any() and 0 < others.max(initial=0) < 1 < np.nan_to_num(point[percent]).max():
        point, comma = (np.where(percent, values, values * 100) for values in (point, comma))
    return Numbers(point, comma, mark, signs)


def has_leading_zeros(cells: pa.Array) -> bool:
    """Whether some cell is a code such as ``00501``, which would not survive as a number."""
    return bool(matches(cells.filter(pc.starts_with(cells, "0")), r"0\d+").any())


def _undress(cells: pa.Array, whole_column: bool) -> tuple[pa.Array, tuple[str, ...]]:
    """Take off signs, units, brackets and group spaces, and say which signs there were."""
    cells = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), "[−–]", "-")
    cells = pc.replace_substring(cells, "∞", "inf")
    # Excel's accounting format writes zero as a dash beside the currency sign.
    cells = pc.replace_substring_regex(cells, r"^(\p{Sc}) *-$|^- *(\p{Sc})$", r"0\1\2")
    cells = pc.replace_substring_regex(pc.replace_substring_regex(cells, "  +", " "), "^- ", "-")
    sign = _SIGN
    if whole_column:
        units = _found(cells, r"^[-+\d., ]*\d (?P<it>[\pL°/][\pL°/23]{0,5})$")
        if len(units) >= 0.9 * len(cells) and len(pc.unique(units)) == 1:
            sign += f"|{units[0].as_py()}$"
    bare = pc.replace_substring_regex(cells, f" ?(?:{sign}) ?", "")
    bare = pc.replace_substring_regex(bare, r"^\(([\d.,' ]+)\)$|^([\d.,' ]+)-$", r"-\1\2")
    grouped = matches(bare, r"[-+]?\d{1,3}([ '’]\d{3})+([.,]\d*)?")
    bare = pc.if_else(grouped, pc.replace_substring_regex(bare, "[ '’]", ""), bare)
    # A sign between digits, as in 5%10, is not decoration.
    bare = pc.if_else(matches(cells, rf".*\d ?({_SIGN}) ?\d.*"), cells, bare)
    numeric = cells.filter(matches(bare, r"[-+]?[\d.,]+"))
    return bare, tuple(sorted(pc.unique(_found(numeric, f"(?P<it>{sign})")).to_pylist()))


def _found(cells: pa.Array, pattern: str) -> pa.Array:
    return pc.struct_field(pc.extract_regex(cells, pattern), "it").drop_null()


def _floats(cells: pa.Array, valid: np.ndarray, group: str) -> np.ndarray:
    digits = pc.replace_substring(pc.replace_substring(cells.filter(valid), group, ""), ",", ".")
    values = np.full(len(cells), np.nan)
    values[valid] = as_numpy(digits.cast(pa.float64()))
    return values
