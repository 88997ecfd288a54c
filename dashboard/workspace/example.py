"""The example batch, made from the project's own table."""

from dashboard.workspace import batches
from dashboard.workspace.loading import uncorrected_table
from dashboard.workspace.review import NewTable, Review
from dashboard.workspace.trained import Trained
from evinam_core.data.example_batch import example_batch
from evinam_core.data.read.options import value_text
from evinam_core.data.roles import kind_of


def load(trained: Trained, review: Review, ranked: list[str]) -> None:
    """Show the example, with a note on each planted fault. ``ranked`` has the strongest first."""
    dataset = trained.dataset
    assert dataset is not None
    roles, as_read = dataset.roles, uncorrected_table(dataset)
    # The target stays out: the model has learned these rows, so its errors on them would flatter.
    names = dict.fromkeys([roles.row_names, *roles.features, roles.groups])
    table = as_read[[name for name in names if name is not None]].copy()
    # Screening corrects the file, so a sentence about a corrected column could be untrue.
    usable = [name for name in ranked if as_read[name].equals(dataset.table[name])]
    for name in usable:
        if kind_of(table[name]) == "category":
            table[name] = table[name].map(value_text, na_action="ignore")
    rows, shift, faults = example_batch(table, usable)
    story = f"{len(rows):,} real rows of your table"
    story += f", shifted by taking only those in which {shift}." if shift else ", with no shift."
    if faults:
        story += f" Faults were planted in {len(faults)} of them, and noted under Marked."
    upload = NewTable("Example batch", rows.to_parquet(index=False), made_up=story)
    is_new = all(batch.key != upload.key for batch in review.batches)
    if (screened := batches.take(trained, review, upload)) is not None and is_new:
        for row, fault in faults.items():
            screened.marks_in(review).note(row, f"Planted, {fault}")
