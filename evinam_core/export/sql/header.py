"""The comment that opens a query: what it gives, what it expects and what it leaves out."""

import textwrap

from evinam_core.export.sql.syntax import Dialect, comment
from evinam_core.export.sql.values import has_offset_table
from evinam_core.export.tables import Description
from evinam_core.export.zones import years


def header(model: Description, sql: Dialect, has_contributions: bool) -> str:
    paragraphs = [
        f"Predicts {model.target}. Written by EviNAM for {sql.needs}.",
        _prediction(model),
        _contributions(model)
        if has_contributions
        else "The contributions are left out, since they would need too many columns.",
        "outside_training is 1 if a value lies outside the training range, is a new label, or is "
        "missing where none was in training. outside_columns names those columns.",
        *_inputs(model, sql),
        *model.edits,
        model.left_out,
    ]
    if sql.name == "postgresql":
        paragraphs.append("Run SET jit = off first: compiling this takes longer than running it.")
    lines = (each for text in paragraphs for each in (*textwrap.wrap(text, 97), ""))
    return "\n".join(comment(each).rstrip() for each in lines).removesuffix("--")


def _prediction(model: Description) -> str:
    if not model.classes:
        return "prediction is the mean."
    chosen = "the likeliest class"
    if model.threshold is not None:
        first, second = model.classes
        chosen = f"{second} where its probability is at least {model.threshold:g}, and else {first}"
    return (
        f"prediction is {chosen}. Far from the training data, the probabilities fade to the "
        "classes' shares in training."
    )


def _contributions(model: Description) -> str:
    if model.link == "softmax":
        return (
            "Each class's base and contributions add up to its score. Before any fading, the "
            "probabilities are in proportion to exp(score)."
        )
    if model.link == "logit":
        total = f"the log-odds of {model.classes[1]}, before any fading"
    else:
        total = "the log of the prediction" if model.link == "log" else "the prediction"
    if model.has_limits:
        return (
            f"base, the contributions and limit_adjustment add up to {total}. The last is 0 unless "
            "the sum would pass a limit that the model keeps to."
        )
    return f"base and the contributions add up to {total}."


def _inputs(model: Description, sql: Dialect) -> list[str]:
    kinds, notes = (
        {term.kind for term in model.features},
        ["The first step names the table, after FROM. NULL is a missing value."],
    )
    if "category" in kinds:
        cased = [term.name for term in model.features if term.keeps_case]
        but = f", but case matters in the codes of {', '.join(cased)}" if cased else ""
        notes.append(f"Labels match in any case and spacing{but}.")
    if "date" in kinds:
        stored = "text such as 2024-03-31 14:05" if sql.name == "sqlite" else "dates or timestamps"
        notes.append(f"Dates must be {stored}, and are in UTC unless they have a zone.")
    if sql.name == "sqlite":
        notes.append("A cell that cannot be read as its number, date or time counts as missing.")
    for source in sorted({term.source for term in model.terms if term.cycle}):
        if has_offset_table(date := model.terms[source], sql):
            first, last = years(date)
            notes.append(f"The clocks of {date.zone} are known from {first} to {last}.")
    return [" ".join(notes)]
