"""Yes and no, in the many ways that people write them."""

from collections.abc import Iterable

import pandas as pd

from evinam_core.data.columns import label_key

# Each pair is (no, yes), the plainest first.
_WORDS = (("no", "yes"), ("False", "True"), ("nein", "ja"), ("non", "oui"), ("N", "Y"))
# These mean much else too (F for female, 0 for a count), so they never show that a column is
# a question.
_SIGNS = (("F", "T"), ("0", "1"))
_MEANINGS = {label_key(text): at for pair in _WORDS + _SIGNS for at, text in enumerate(pair)}
_MEANINGS["j"] = 1


def answer_of(label: object) -> int | None:
    """1 for a way to write yes, 0 for a way to write no, and None for any other label."""
    return _MEANINGS.get(label_key(str(label)))


def merge_answers(column: pd.Series) -> pd.Series | None:
    """A column of only yes and no with one spelling for each, or None if nothing is to be merged.

    >>> merge_answers(pd.Series(["Y", "yes", "N", "no"], dtype="category")).tolist()
    ['yes', 'yes', 'no', 'no']
    """
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return None
    labels = column.cat.categories
    if len(labels) > len(_MEANINGS):
        return None
    answers = [answer_of(label) for label in labels]
    if None in answers or len(set(answers)) == len(answers):
        return None
    keys = {label_key(label) for label in labels}
    for pair in _WORDS:
        found = [text for text in pair if label_key(text) in keys]
        # A lone N may be north, or not known.
        if len("".join(found)) > 1:
            return column.map(
                lambda label, pair=pair: pair[_MEANINGS[label_key(label)]], na_action="ignore"
            ).astype("category")
    return None


def matched_answers(labels: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For new ``labels`` that all say yes or no, the ``known`` label that says the same.

    >>> matched_answers(["True", "N", "no"], ["no", "yes"])
    {'True': 'yes', 'N': 'no'}
    >>> matched_answers(["1", "2"], ["no", "yes"])
    {}
    """
    known = set(known)
    for pair in _WORDS + _SIGNS:
        ours = [sorted(each for each in known if label_key(each) == label_key(t)) for t in pair]
        # Among other labels, single letters and digits are codes.
        if all(ours) and (len(pair[0]) > 1 or len(known) == 2):
            new = {label: answer_of(label) for label in labels if label not in known}
            matched = {label: ours[a][0] for label, a in new.items() if a is not None}
            return matched if len(matched) == len(new) else {}
    return {}
