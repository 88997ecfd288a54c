"""Taking a screened upload into the review, with the marks of the file that it corrects."""

import numpy as np

from dashboard.workspace import history, screening
from dashboard.workspace.pairing import UNPAIRED, pair_rows
from dashboard.workspace.review import Followed, NewTable, Review
from dashboard.workspace.screening import ReviewTable
from dashboard.workspace.trained import Trained
from evinam_core.errors import InputError


def take(trained: Trained, review: Review, upload: NewTable) -> ReviewTable | None:
    """Screen ``upload`` and show it. If that fails, only ``review.failure`` changes."""
    screened = screening.uploaded(trained, upload)
    if isinstance(screened, str):
        review.failure = upload, screened
        return None
    if not upload.made_up and all(batch.key != upload.key for batch in review.batches):
        _follow(trained, review, upload, screened)
    review.add(upload)
    history.record(trained, review, upload, screened)
    return screened


def _follow(trained: Trained, review: Review, upload: NewTable, screened: ReviewTable) -> None:
    """Note which batch ``upload`` corrects, and copy its marks. The one on show is tried first."""
    review.corrects.pop(upload.key, None)
    for batch in sorted(review.batches, key=lambda each: (each.key != review.current, -each.came)):
        earlier = review.marks.get(batch.key)
        rows = earlier.rows() if earlier else []
        if batch.made_up or (upload.key in review.corrects and not rows):
            continue
        pairs = _pairs(trained, batch, upload, screened)
        if (pairs == UNPAIRED).all():
            continue
        # An extract of a few rows takes their marks, but not the place of the whole batch.
        if (pairs != UNPAIRED).mean() > 0.5:
            review.corrects.setdefault(upload.key, review.corrects.get(batch.key, batch.key))
        if earlier is None or not rows:
            continue
        # Another model may have read more rows from the file than this one does.
        found = [row for row in rows if row < len(pairs) and pairs[row] != UNPAIRED]
        marks = screened.marks_in(review)
        for row in found:
            marks.decide(int(pairs[row]), earlier.decisions.get(row))
            marks.note(int(pairs[row]), earlier.notes.get(row, ""))
        marks.followed = Followed(batch.name, len(found), len(rows))
        return


def _pairs(
    trained: Trained, batch: NewTable, upload: NewTable, screened: ReviewTable
) -> np.ndarray:
    new = screened.dataset
    try:
        old = screening.read_upload(trained, batch)[0].table
    except InputError:
        return np.empty(0, int)
    read_again = batch.content == upload.content and batch.options.sheet == upload.options.sheet
    if read_again and len(old) == len(new.table):
        return np.arange(len(old))
    return pair_rows(old, new.table, new.roles.row_names)
