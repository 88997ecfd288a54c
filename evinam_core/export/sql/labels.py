"""SQL that reads a cell as one of the training labels, whatever its case and spacing."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from evinam_core.data.columns import label_key
from evinam_core.export.sql.syntax import Dialect, case
from evinam_core.export.tables import Levels, Term

# SQLite's parser can nest only some 30 calls.
_MOST_NESTED = 10
_SPACES = "\t\n\r\xa0"


def label(text: str, term: Term, levels: Levels, sql: Dialect) -> str:
    """The label in training's spelling, or the ``text`` itself if it is a new one."""
    spaced = _single_spaced(text, sql)
    # Where case is meant, `label_key` leaves genotypes and codes as they are.
    coded = {key for key in term.spellings if term.keeps_case and _is_coded(key)}
    folded = [key for key in term.spellings if key not in coded]
    found = text
    for subject, keys in ((_lowered(spaced, levels.labels, sql), folded), (spaced, sorted(coded))):
        meant = [(sql.text(key), sql.text(term.spellings[key])) for key in keys]
        found = case(meant, found, subject, depth=3)
    return case([(sql.is_among(text, levels.labels), text)], found)


def _is_coded(key: str) -> bool:
    return label_key(key.upper(), keep_case=True) == key.upper()


def as_text(cell: str, keys: Collection[str], sql: Dialect) -> str:
    """1, 1.0 and '1' are one label."""
    text = f"CAST({cell} AS TEXT)"
    if not any(re.fullmatch(r"-?\d+", key) for key in keys):
        return text
    if sql.name == "sqlite":
        whole = f"CAST({cell} AS INTEGER)"
        is_whole, digits = f"typeof({cell}) = 'real' AND {cell} = {whole}", f"CAST({whole} AS TEXT)"
    else:
        kind = f"typeof({cell})" if sql.name == "duckdb" else f"CAST(pg_typeof({cell}) AS TEXT)"
        is_whole = f"lower(substr({kind}, 1, 5)) IN ('doubl', 'float', 'decim', 'numer')"
        digits = f"regexp_replace({text}, '[.]0+$', '')"
    return f"CASE WHEN {is_whole} THEN {digits} ELSE {text} END"


def _single_spaced(text: str, sql: Dialect) -> str:
    if sql.name != "sqlite":
        spaces = " || ".join(f"chr({ord(space)})" for space in _SPACES)
        return f"trim(regexp_replace({text}, '[ ' || {spaces} || ']+', ' ', 'g'))"
    for space in _SPACES:
        text = f"replace({text}, char({ord(space)}), ' ')"
    # With no patterns, a mark after each space shows which spaces follow another.
    marked = f"replace(trim({text}), ' ', ' ' || char(1))"
    return f"replace(replace({marked}, char(1) || ' ', ''), char(1), '')"


def _lowered(text: str, labels: Sequence[str], sql: Dialect) -> str:
    """An engine may lower only A to Z, so the labels' other letters are replaced one by one."""
    swaps = _other_spellings(labels)

    def swapped(inner: str, some: Sequence[str]) -> str:
        for spelling in some:
            inner = f"replace({inner}, {sql.text(spelling)}, {sql.text(label_key(spelling))})"
        return inner

    if sql.name == "postgresql":
        # Some locales lower an I to a dotless one.
        return f'lower({swapped(text, swaps)} COLLATE "C")'
    if sql.name == "duckdb" or len(swaps) <= _MOST_NESTED:
        return f"lower({swapped(text, swaps)})"
    groups = [swaps[at : at + _MOST_NESTED] for at in range(0, len(swaps), _MOST_NESTED)]
    stages = "".join(
        f", s{at + 1}(v) AS (SELECT {swapped('v', group)} FROM s{at})"
        for at, group in enumerate(groups)
    )
    return f"(WITH s0(v) AS (SELECT {text}){stages} SELECT lower(v) FROM s{len(groups)})"


def _other_spellings(labels: Sequence[str]) -> list[str]:
    """The labels' letters beyond ASCII, in each form that `label_key` changes. Longest first."""
    letters = set(unicodedata.normalize("NFC", " ".join(labels)))
    forms = {
        form
        for letter in letters
        if not letter.isascii() and not letter.isspace()
        for cased in (letter, letter.upper(), letter.lower(), letter.upper().lower())
        for form in (cased, unicodedata.normalize("NFD", cased))
        # Hangul has thousands of syllables, each with a decomposed form that nobody types.
        if form == cased or letter.upper() != letter.lower()
    }
    changed = (form for form in forms if not form.isascii() and label_key(form) != form)
    return sorted(changed, key=lambda form: (-len(form), form))
