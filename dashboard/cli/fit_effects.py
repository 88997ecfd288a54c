"""The options of ``evinam fit`` for pairs, monotone shapes, the link and the exposure."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from dashboard.cli.terminal import say
from evinam_core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from evinam_core.data.roles import Roles
    from evinam_core.diagnostics.advice import Advice
    from evinam_core.model.protocols import GlassBox


@dataclass(frozen=True)
class Effects:
    """The options as typed."""

    interactions: int
    pairs: list[tuple[str, ...]]
    rising: tuple[str, ...]
    falling: tuple[str, ...]
    link: str
    exposure: str | None

    def check(self, evidence: str) -> None:
        """Refuse what is wrong whatever the table holds."""
        if self.interactions and self.pairs:
            raise click.UsageError("Name the pairs with --pair, or use --interactions; not both.")
        if wrong := [pair for pair in self.pairs if len(pair) != 2]:
            raise click.UsageError(f"--pair takes two names, as A,B, not {','.join(wrong[0])!r}.")
        if evidence != "counted" and (
            self.interactions or self.pairs or self.rising or self.falling
        ):
            raise click.UsageError(
                "Pairs, --rising and --falling need counted evidence. Leave out --evidence learned."
            )
        if self.exposure is not None and (evidence != "counted" or self.link == "identity"):
            wrong_option = "--link identity" if evidence == "counted" else "--evidence learned"
            raise click.UsageError(
                f"--exposure needs the log link and counted evidence. Leave out {wrong_option}."
            )

    def settings(self, table: "pd.DataFrame", roles: "Roles", evidence: str) -> dict[str, Any]:
        """The estimator's settings, with the features named as the table names them."""
        from evinam_core.data.columns import Column, match_columns
        from evinam_core.data.cycles import LENGTHS
        from evinam_core.data.roles import allows_log_link, kind_of

        dates = [Column(name, "date") for name in roles.features if kind_of(table[name]) == "date"]
        cycles = [str(date.part(cycle).name) for date in dates for cycle in LENGTHS]

        def feature(name: str, option: str) -> str:
            names = list(dict.fromkeys([*roles.features, *cycles]))
            lacking = f"There is no feature {{}} for {option}."
            return names[match_columns([name], names, lacking)[0]]

        rising = {feature(name, "--rising"): 1 for name in self.rising}
        falling = {feature(name, "--falling"): -1 for name in self.falling}
        if both := [name for name in rising if name in falling]:
            raise click.UsageError(f"{both[0]!r} cannot be both --rising and --falling.")
        pairs = [tuple(feature(name, "--pair") for name in pair) for pair in self.pairs]
        settings: dict[str, Any] = {
            "interactions": pairs or self.interactions,
            "monotone": rising | falling or None,
        }
        if self.exposure is not None:
            settings["exposure"] = feature(self.exposure, "--exposure")
        multiplies = self.link == "log" or self.exposure is not None
        if multiplies and not allows_log_link(table, roles, evidence):
            option = "--link log" if self.exposure is None else "--exposure"
            needed = "never negative" if evidence == "counted" else "always above 0"
            raise InputError(
                f"{option} needs a number to predict that is {needed}, and {roles.target!r} is "
                "not one."
            )
        return settings | {"link": self.link} if roles.task == "regression" else settings


def report_effects(model: "GlassBox", advice: "Advice") -> None:
    """Name the model's link and pairs, and say what is likely to improve it."""
    from evinam_core.diagnostics.advice import PAIRS
    from evinam_core.text import link

    for sentence in filter(None, [link.choice(model), *link.caveats(model)]):
        say(sentence)
    if model.cycles_:
        say(f"Cycles: {', '.join(map(str, model.cycles_))}.")
    if model.interactions:
        say(f"Pairs: {', '.join(model.pairs_) or 'none, since the data support none'}.")
    if advice.pairs is not None:
        say(advice.on_pairs() + f" Add --interactions {PAIRS}." * advice.pairs_help)
    if advice.log_gain:
        say(f"{advice.on_log_link()} Add --link log.")
