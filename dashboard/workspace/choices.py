"""From the Train page's options to the settings that suit the table and roles of the moment."""

from typing import Any

from dashboard.workspace.dataset import Dataset
from dashboard.workspace.forms import TrainOptions
from evinam_core.data.columns import Column
from evinam_core.data.roles import allows_log_link, is_number, kind_of


def settings(options: TrainOptions, dataset: Dataset) -> dict[str, Any]:
    """The arguments for `training.start`, without those that the others or the data rule out."""
    counted = options.evidence == "counted"
    chosen: dict[str, Any] = {
        "evidence": options.evidence,
        "tuned": not counted and options.tune,
        "random_state": options.seed,
        "device": options.device,
    }
    exposure = None
    if options.exposure in exposures(dataset, options.evidence):
        exposure = chosen["exposure"] = options.exposure
    elif allows_log_link(dataset.table, dataset.roles, options.evidence):
        chosen["link"] = options.link
    if counted:
        held = {name: way for name, way in monotone(options, dataset).items() if name != exposure}
        named = [pair for pair in named_pairs(options, dataset) if exposure not in pair]
        chosen |= {"interactions": named or options.pairs, "monotone": held or None}
    return chosen


def exposures(dataset: Dataset, evidence: str) -> list[str]:
    """The features that may be chosen as the exposure. Training checks their values."""
    if evidence != "counted" or not allows_log_link(dataset.table, dataset.roles):
        return []
    return [name for name in dataset.roles.features if is_number(dataset.table[name])]


def named_pairs(options: TrainOptions, dataset: Dataset) -> list[tuple[str, str]]:
    """The named pairs whose two sides are still features, or cycles of one."""
    table, features = dataset.table, dataset.roles.features

    def available(name: str) -> bool:
        if name in table:
            return name in features
        return any(name.startswith(f"{f} (") and kind_of(table[f]) == "date" for f in features)

    return [pair for pair in options.named_pairs if all(map(available, pair))]


def monotone(options: TrainOptions, dataset: Dataset) -> dict[str, int]:
    """The directions of the features that can still have one."""
    table, roles = dataset.table, dataset.roles
    held = {
        name: way
        for name, way in options.monotone.items()
        if name in roles.features
        and (is_number(table[name]) or Column.of(table[name]).can_be_monotone)
    }
    if held and roles.task == "classification" and table[roles.target].nunique() > 2:
        return {}
    return held
