"""Whether pairs or the log link are likely to help a fitted model, judged on its training rows."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from threading import Event

import numpy as np
import pandas as pd
from sklearn.base import clone

from evinam_core.data.examples import Examples
from evinam_core.data.roles import Roles, allows_log_link
from evinam_core.data.split import hold_out
from evinam_core.diagnostics import constants
from evinam_core.diagnostics.comparison import difference
from evinam_core.diagnostics.scoring import row_scores
from evinam_core.errors import InputError, TrainingDivergedError
from evinam_core.model.protocols import (
    GlassBox,
)
from evinam_core.text.formatting import format_percent, listed

PAIRS = 10
"""How many pairs are ranked, and so the ``interactions`` that the advice stands for."""

# These bound the time that the trial of the log link takes.
_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 10_000, 1000, 200_000
_MOST_TRIALS = 5


@dataclass(frozen=True)
class Partner:
    """The feature with which another interacts most, and the ``gain`` of their ``pair``."""

    name: Hashable
    pair: tuple[Hashable, Hashable]
    gain: float

    def describe(self, strong: Callable[[str], str] = str) -> str:
        """A note for the other feature's shape. ``strong`` marks up the partner's name."""
        return (
            f"This feature's effect depends on {strong(str(self.name))}, so this shape is only an "
            f"average. Their pair could remove about {min(self.gain, 0.99):.0%} of the remaining "
            "squared error."
        )


@dataclass(frozen=True)
class Advice:
    """What `advise` found. The parameters are also its attributes.

    Parameters
    ----------
    pairs : DataFrame, optional
        The result of ``model.rank_pairs``. It is None if the model has pairs already, or cannot be
        given any.
    log_gain : float, default 0
        The share by which the log link lowered the CRPS, or 0 if it is not advised.
    unmodelled : DataFrame, optional
        Like ``pairs``, but for a model with pairs too: the ranked pairs that it does not have.

    Examples
    --------
    >>> advice = Advice(pd.DataFrame({"first": ["age"], "second": ["dose"], "gain": [0.01]}))
    >>> advice.on_pairs()
    'Pairs are unlikely to help: no two features clearly act together.'
    >>> advice.on_log_link()
    ''
    """

    pairs: pd.DataFrame | None = None
    log_gain: float = 0.0
    unmodelled: pd.DataFrame | None = None

    def partner(self, feature: Hashable) -> Partner | None:
        """The feature with which this one interacts most, if strongly and beyond chance.

        Parameters
        ----------
        feature : str

        Returns
        -------
        Partner or None

        Examples
        --------
        >>> pairs = pd.DataFrame({"first": ["age"], "second": ["dose"], "gain": [0.3]})
        >>> Advice(unmodelled=pairs).partner("dose").name
        'age'
        """
        rows = () if self.unmodelled is None else self.unmodelled.itertuples(index=False)
        found = [
            Partner(second if first == feature else first, (first, second), gain)
            for first, second, gain in rows
            if feature in (first, second) and gain >= constants.STRONG_PAIR_GAIN
        ]
        return max(found, key=lambda partner: partner.gain, default=None)

    @property
    def pairs_help(self) -> bool:
        """Whether the ranked pairs together could remove at least 2% of the squared error."""
        return self.pairs is not None and float(self.pairs["gain"].sum()) >= constants.LEAST_GAIN

    def on_pairs(self, strong: Callable[[str], str] = str) -> str:
        """The advice on pairs, in words.

        Parameters
        ----------
        strong : callable, default str
            Marks up the verdict, and any names of features, such as by making them bold.

        Returns
        -------
        str
            Empty if ``pairs`` is None.

        Examples
        --------
        >>> pairs = pd.DataFrame({"first": ["age"], "second": ["dose"], "gain": [0.3]})
        >>> Advice(pairs).on_pairs(str.upper)  # doctest: +ELLIPSIS
        'PAIRS ARE LIKELY TO HELP. ... AGE × DOSE. Pairs could remove about 30% of ...'
        """
        if self.pairs is None:
            return ""
        if not self.pairs_help:
            return "Pairs are unlikely to help: no two features clearly act together."
        names = [strong(f"{each.first} × {each.second}") for each in self.pairs.itertuples()]
        gain = format_percent(round(min(self.pairs["gain"].sum(), 0.99), 2))
        return (
            f"{strong('Pairs are likely to help.')} What one feature does depends on another, "
            f"most of all for {listed(names[:2])}. Pairs could remove about {gain} of the "
            "remaining squared error."
        )

    def on_log_link(self, strong: Callable[[str], str] = str) -> str:
        """The advice on the log link, in words.

        Parameters
        ----------
        strong : callable, default str
            Marks up the verdict, and any names of features, such as by making them bold.

        Returns
        -------
        str
            Empty if the log link is not advised.

        Examples
        --------
        >>> Advice(log_gain=0.2).on_log_link()  # doctest: +ELLIPSIS
        'Percentages fit better than amounts. ... 20% less error (CRPS).'
        """
        if not self.log_gain:
            return ""
        return (
            f"{strong('Percentages fit better than amounts.')} With effects that multiply (the "
            f"log link), a trial within the training rows had "
            f"{format_percent(round(self.log_gain, 2))} less error (CRPS)."
        )


def advise(
    model: GlassBox,
    table: pd.DataFrame,
    roles: Roles,
    rows: np.ndarray,
    cancel: Event | None = None,
) -> Advice:
    """Say whether pairs or the log link are likely to help a fitted model.

    Pairs are ranked on the model's residuals. The two links are tried on a split of its training
    rows, but only if ``link="auto"`` did not choose: for ``link="identity"`` or learned evidence.
    Of the other rows it asks only whether the log link could take their targets.

    Parameters
    ----------
    model : EviNAMRegressor or EviNAMClassifier
        A fitted model.
    table : DataFrame
        The whole table, with its target.
    roles : evinam_core.data.roles.Roles
        Which columns are the target, the features, the groups and the weights.
    rows : array of int
        The positions in ``table`` of the rows that the model was trained on.
    cancel : threading.Event, optional
        Setting it stops the work with `TrainingCancelledError`.

    Returns
    -------
    Advice
        The ranked pairs and the gain from the log link, with a sentence on each.

    Examples
    --------
    >>> from evinam_core import EviNAMRegressor
    >>> table = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (140, 3)), columns=[*"abc"])
    >>> table["y"] = table["a"] * table["b"] + 0.1 * table.pop("c")
    >>> model = EviNAMRegressor().fit(table[["a", "b"]], table["y"])
    >>> advice = advise(model, table, Roles("y", ("a", "b"), "regression"), np.arange(140))
    >>> advice.pairs_help, advice.log_gain
    (True, 0.0)
    """
    pairs, unmodelled, gain = None, None, 0.0
    free = len(roles.features) - len(model.monotone or {}) - (model.exposure_ is not None)
    if model.evidence_ == "counted" and free > 1:
        train = Examples.of(table, roles, rows).read_as(model.weighting_)
        pairs = model.rank_pairs(
            train.X, train.y, most=PAIRS, sample_weight=train.weights, groups=train.groups
        )
        known = [set(pair) for pair in model.pairs_.values()]
        new = [{each.first, each.second} not in known for each in pairs.itertuples()]
        unmodelled = pairs[np.array(new, dtype=bool)]
    automatic = model.evidence_ == "counted" and model.get_params()["link"] == "auto"
    if not automatic and model.link_ != "log" and allows_log_link(table, roles, model.evidence_):
        gain = _log_gain(model, table, roles, rows, cancel)
    return Advice(None if model.interactions else pairs, gain, unmodelled)


def _log_gain(
    model: GlassBox, table: pd.DataFrame, roles: Roles, rows: np.ndarray, cancel: Event | None
) -> float:
    """Fit both links on most of a sample of the rows, and compare them on the rest."""
    most = int(np.clip(_MOST_CELLS // len(roles.features), _FEWEST_ROWS, _MOST_ROWS))
    if len(rows) > most:
        rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
    sample, tested = table.iloc[rows], np.zeros(0, dtype=np.intp)
    plain: list[pd.DataFrame] = []
    log: list[pd.DataFrame] = []
    try:
        # One trial usually does. With few rows or groups, further ones test other fifths.
        for seed in range(_MOST_TRIALS):
            inner = hold_out(sample, roles, seed)
            if not len(fresh := np.setdiff1d(inner.test, tested)):
                break
            train, test = (Examples.of(sample, roles, side) for side in (inner.train, fresh))
            for link, scores in (("identity", plain), ("log", log)):
                trial = clone(model).set_params(link=link)
                trial.fit(train.X, train.y, cancel=cancel, **train.fit_options)
                scores.append(row_scores(trial, test.X, test.y))
            tested = np.r_[tested, fresh]
            _, _, weights, groups, _ = Examples.of(sample, roles, tested)
            if (
                len(tested if groups is None else np.unique(groups))
                >= constants.ENOUGH_TO_COMPARE_LINKS
            ):
                break
    except (InputError, TrainingDivergedError):
        return 0.0  # Too few rows or groups are left for a trial, or it failed.
    first, second = pd.concat(plain), pd.concat(log)
    # Winsorise: under the log link, one row far out of range can have a CRPS that outweighs all.
    second["crps"] = second["crps"].clip(upper=first["crps"].max())
    # The gain is measured in CRPS, but a few large targets make that noisy. So it is enough that
    # the difference is significant in either the CRPS or the NLL.
    nll, crps = (
        difference(first[name].to_numpy(), second[name].to_numpy(), groups, weights)
        for name in ("nll", "crps")
    )
    gain = 1 - crps.second / crps.first
    return gain if gain >= constants.LEAST_GAIN and max(nll.low, crps.low) > 0 else 0.0
