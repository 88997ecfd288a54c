"""Which methods meet which tables in each of the paper's experiments, and what is reported.

Every report takes the results, a row per fit, and gives frames by title.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd

from benchmarks.paper import published
from benchmarks.paper.ranks import MethodRanks, rank
from benchmarks.tables import Table

Frames = Iterator[tuple[str, pd.DataFrame]]

_METRICS = {
    "regression": ("nll", "crps", "mae"),
    "classification": ("accuracy", "brier", "auroc", "calibration_error"),
}
_HIGHER_IS_BETTER = ("accuracy", "auroc")
_ADDITIVE = {
    "regression": ("nam", "namlss", "ensnam", "learned", "evinam"),
    "classification": ("namlss", "ensnam", "learned", "evinam"),
}
_FORWARDING = {"EviNAM": ("learned", "learned-sum"), "NAMLSS": ("namlss-feature", "namlss")}
_DENSE = {"regression": ("der", "mae"), "classification": ("dec", "accuracy")}
_NAMES = {
    "nam": "NAM",
    "namlss": "NAMLSS",
    "ensnam": "EnsNAM",
    "learned": "EviNAM",
    "evinam": "counted",
    "der": "DER",
    "dec": "DEC",
}
_FITTED_NAM = "NAM, fitted noise"


@dataclass(frozen=True)
class Experiment:
    methods: dict[str, tuple[str, ...]]
    """By task."""
    first: int | None
    """How many of each task's tables it uses; None for all."""
    report: Callable[[pd.DataFrame, pd.Series | None], Frames]

    def fits(self, tables: list[Table]) -> Iterator[tuple[Table, str]]:
        for task, methods in self.methods.items():
            for table in [table for table in tables if table.task == task][: self.first]:
                yield from ((table, method) for method in methods)


def _by_table(results: pd.DataFrame, metric: str, summary: str = "mean") -> pd.DataFrame:
    """Tables by methods, over the seeds. A fit that failed leaves a gap: it is not averaged out."""
    groups = results.groupby(["table", "method"], sort=False)[metric]
    return groups.agg(lambda seeds: seeds.agg(summary, skipna=False)).unstack(sort=False)


def _as_published(results: pd.DataFrame, metric: str, summary: str = "mean") -> pd.DataFrame:
    """The paper gives NAM, which predicts no spread, the target's own variance."""
    scores = _by_table(results, metric, summary).rename(columns=_NAMES)
    if metric in ("nll", "crps"):
        scores[_FITTED_NAM] = scores["NAM"]
        scores["NAM"] = _by_table(results, f"unit_{metric}", summary)["nam"]
    return scores


def _rank(scores: pd.DataFrame, metric: str) -> MethodRanks:
    return rank(-scores if metric in _HIGHER_IS_BETTER else scores)


def _tests(ranking: MethodRanks) -> dict[str, object]:
    ahead = [f"{better} > {worse}" for better, worse in ranking.differences()]
    return {
        "Friedman p": f"{ranking.friedman_p:.2g}",
        "critical difference": ranking.critical_difference,
        "ahead by Nemenyi's test": "; ".join(ahead) or "none",
    }


def _stack(rows: dict[tuple[str, str], pd.Series]) -> pd.DataFrame:
    return pd.concat(rows, axis=1, sort=False).T


def _scores(results: pd.DataFrame, paper: pd.Series | None) -> Frames:
    for task, fits in results.groupby("task", sort=False):
        title, means = f"Table {2 if task == 'regression' else 3}", {}
        rankings: dict[tuple[str, str], MethodRanks] = {}
        names = [_NAMES[method] for method in _ADDITIVE[task] if method != "evinam"]
        for metric in _METRICS[task]:
            ours = _as_published(fits, metric)
            blocks = {"ours": ours, "sd over seeds": _as_published(fits, metric, "std")}
            fields = {"ours": ours[names]}
            if paper is not None and metric in paper.index:
                theirs = paper[metric].unstack().reindex(index=ours.index, columns=names)
                if theirs.notna().all(axis=None):
                    blocks["paper"] = fields["paper"] = theirs
            yield f"{title} {metric}", pd.concat(blocks, axis=1).dropna(axis=1, how="all")
            for source in fields:
                means[metric, source] = blocks[source].mean(skipna=False)
            fields["ours, with counted"] = _by_table(fits, metric).rename(columns=_NAMES)
            rankings |= {(metric, source): _rank(f, metric) for source, f in fields.items()}
        yield f"{title} means", _stack(means)
        yield f"{title} average ranks", _stack({key: r.average for key, r in rankings.items()})
        yield f"{title} tests", pd.DataFrame({k: _tests(r) for k, r in rankings.items()}).T


def _forwarding(results: pd.DataFrame, paper: pd.Series | None) -> Frames:
    rows = {}
    for name, pair in _FORWARDING.items():
        for metric in _METRICS["regression"]:
            scores = _by_table(results, metric)[list(pair)]
            theirs = published.FORWARDING_RANKS[metric] if name == "EviNAM" else (None, None)
            rows[name, metric] = [*scores.mean(skipna=False), *rank(scores).average, *theirs]
    columns = pd.MultiIndex.from_product([["mean", "rank", "paper's rank"], ["A1", "A2"]])
    yield "Forwarding", pd.DataFrame(rows, index=columns, dtype=float).T


def _dense(results: pd.DataFrame, paper: pd.Series | None) -> Frames:
    for task, fits in results.groupby("task", sort=False):
        dense, metric = _DENSE[task]
        scores = _by_table(fits, metric)[[dense, "learned"]]
        scores.loc["mean"] = scores.mean(skipna=False)
        scores.loc["paper's mean"] = published.DENSE[dense], published.ADDITIVE[dense]
        yield f"Dense {metric}", scores.rename(columns=_NAMES)


def _times(results: pd.DataFrame, paper: pd.Series | None) -> Frames:
    for task, fits in results.groupby("task", sort=False):
        cost = fits.groupby("method", sort=False)[["cpu_seconds", "steps"]].mean()
        theirs = pd.Series(published.SECONDS_PER_100_EPOCHS[task])
        cost["over NAMLSS"] = cost["cpu_seconds"] / cost.at["namlss", "cpu_seconds"]
        cost["seconds per 100 steps"] = 100 * cost["cpu_seconds"] / cost["steps"]
        cost["paper, seconds per 100 epochs"] = theirs
        cost["paper, over NAMLSS"] = theirs / theirs["namlss"]
        yield f"Training time {task}", cost.rename(index=_NAMES)


EXPERIMENTS = {
    "scores": Experiment(_ADDITIVE, None, _scores),
    "forwarding": Experiment({"regression": sum(_FORWARDING.values(), ())}, 5, _forwarding),
    "dense": Experiment({task: (m, "learned") for task, (m, _) in _DENSE.items()}, 5, _dense),
    "times": Experiment(_ADDITIVE, 10, _times),
}
