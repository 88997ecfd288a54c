"""The verdicts on a project's batches, kept so that they can be charted one after another."""

import time

import pandas as pd

from dashboard.workspace import enlarging
from dashboard.workspace.review import Judged, NewTable, Review, Score
from dashboard.workspace.screening import ReviewTable
from dashboard.workspace.trained import Trained
from evinam_core.diagnostics.batch import BatchVerdict, judge_screened

_CHARTED = ("error", "bias", "coverage")


def verdict_on(screened: ReviewTable, review: Review) -> BatchVerdict:
    """At the review's threshold. Held-out rows are the model's test, so their errors stay out."""

    def judge() -> BatchVerdict:
        truth = screened.dataset.table[screened.dataset.roles.target]
        return judge_screened(screened.screening, truth if screened.uploaded else None)

    verdict = screened.source.cache.get("batch verdict", screened.key, judge)
    verdict = verdict.expecting(review.expected_in(screened.key))
    return verdict.at_rate(screened.ranking, review.rate)


def learned(trained: Trained, review: Review, screened: ReviewTable) -> int:
    """How many rows of the real batch on show the model has learned from."""
    batch = review.upload
    if batch is None or batch.made_up or not screened.uploaded:
        return 0
    return int(enlarging.seen_rows(trained, batch, screened.dataset.table).sum())


def record(trained: Trained, review: Review, batch: NewTable, screened: ReviewTable) -> None:
    """Keep a real batch's verdict, unless the model has learned from it.

    The first model to judge a batch was the one in use at the time, so no later one replaces it.
    """
    table, target = screened.dataset.table, screened.dataset.roles.target
    if batch.made_up:
        return
    seen = enlarging.seen_rows(trained, batch, table)
    if table[target].notna().any():
        review.teaches[batch.key] = target
    kept, token = review.judged.get(batch.key), trained.picks.token
    if seen.any() or (kept is not None and kept.target == target and kept.model != token):
        return
    verdict = verdict_on(screened.expecting(review.expected_in(batch.key)), review)
    scores = {
        str(each.name): Score(each.value, each.reference, each.interval, each.change == "worse")
        for each in verdict.measures
        if each.name in _CHARTED
    }
    flagged = verdict.flagged / verdict.rows
    scores["flags"] = Score(flagged, review.rate, None, verdict.too_many_flags)
    bias = verdict.measure("bias")
    review.judged[batch.key] = Judged(
        token,
        _made_from(trained),
        target,
        verdict.status,
        verdict.rows,
        scores,
        verdict.average.parts,
        None if bias is None else bias.target_class,
        verdict.average.target_class,
    )


def _made_from(trained: Trained) -> str:
    rows = "" if trained.dataset is None else f", {len(trained.dataset.table):,} rows"
    return trained.title + rows


def charted(trained: Trained, review: Review) -> list[tuple[NewTable, Judged]]:
    """The batches that have a verdict on this model's target. A corrected one stands in."""
    target = trained.model.target_name_
    judged = {key: each for key, each in review.judged.items() if each.target == target}
    return [(batch, judged[batch.key]) for batch in review.latest_versions(among=judged)]


def frames(entries: list[tuple[NewTable, Judged]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each batch and score, and one for each batch and column.

    Batches and models are numbered from 1.
    """
    models = list(dict.fromkeys(judged.model for _, judged in entries))
    scores, parts = [], []
    for number, (batch, judged) in enumerate(entries, 1):
        about = {
            "batch": number,
            "file": batch.name,
            "uploaded": time.strftime("%d %b %Y", time.localtime(batch.came)),
            "model": models.index(judged.model) + 1,
            "verdict": judged.status,
            "rows": judged.rows,
        }
        for name, score in judged.scores.items():
            low, high = score.interval or (None, None)
            numbers = {"value": score.value, "low": low, "high": high, "reference": score.reference}
            label = judged.bias_class if name == "bias" else None
            scores.append(
                about | {"measure": name, **numbers, "worse": score.worse, "class": label}
            )
        for name, part in judged.parts.items():
            parts.append(about | {"column": name, "value": part, "class": judged.parts_class})
    return pd.DataFrame(scores).astype({"low": float, "high": float}), pd.DataFrame(parts)
