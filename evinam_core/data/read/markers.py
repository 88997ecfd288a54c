"""The ways people and programs write "no value", in lower case."""

# Missing in any column.
MISSING = frozenset(
    {"", "?", "n/a", "n.a.", "nan", "nat", "null", "<na>", "\\n"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#wert!"}
    | {"#spill!", "#calc!", "#zahl!", "#bezug!", "#valeur!", "#nombre!", "#nom?", "#n/d", "#n/b"}
    | {"#¡div/0!", "#¡valor!", "#valor!", "#valore!", "#deel/0!", "#waarde!", "#error!"}
)

# Missing among numbers and dates. Among labels these can be real: NA is Namibia.
NO_VALUE = MISSING | {
    *("na", "none", "nil", "missing", "unknown", "n.d.", "nd", "k.a."),
    *("-", "--", "---", "–", "—", ".", "..", "...", "…", "*"),
}
