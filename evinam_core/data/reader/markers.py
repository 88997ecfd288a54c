"""The ways people and programs write "no value", in lower case."""

# Missing in any column.
MISSING = frozenset(
    {"", "?", "n/a", "n.a.", "nan", "nat", "null", "<na>", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#wert!"}
)

# Missing among numbers and dates. Among labels these can be real: NA is Namibia.
NO_VALUE = MISSING | {
    *("na", "none", "nil", "missing", "unknown", "n.d.", "nd", "k.a."),
    *("-", "--", "---", "–", "—", ".", "..", "...", "…", "*"),
}
