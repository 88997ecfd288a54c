"""Baselines on the feature networks, and the shapes that can be read from them."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from evinam_core.baselines.base import Architecture, NetworkBaseline
from evinam_core.data.columns import match_columns
from evinam_core.explain.shapes import knot_values
from evinam_core.model import constants
from evinam_core.model.families.dirichlet import log_odds
from evinam_core.model.layout import Layout
from evinam_core.model.results import Scale
from evinam_core.training.design import Design
from evinam_core.training.knot_budget import lay_out
from evinam_core.training.learned import heads
from evinam_core.training.learned.additive import Additive
from evinam_core.training.problem import Problem
from evinam_core.training.tables import fill_unseen


class _Knots(Architecture):
    def __init__(self, problem: Problem, forwarded: bool, hidden_units: int) -> None:
        self.layout: Layout = lay_out(problem, constants.MOST_LEARNED_KNOTS)
        self.device, self._settings = problem.device, (forwarded, hidden_units)
        blocks = self.layout.blocks(problem.values, self.device)
        self._training = Design.of(self.layout, blocks, problem.weights)
        self.counts = self._training.gather(problem.row_counts)[:, 0]
        if problem.n_classes:
            labels = torch.tensor(problem.y, device=self.device).long()
            self.rates = torch.bincount(labels, self._training.weights) / len(labels)

    def build(self, head: heads.Head, generator: torch.Generator) -> Additive:
        forwarded, hidden_units = self._settings
        return Additive(self._training, head, forwarded, generator, hidden_units)

    def select(self, mask: Tensor) -> Design:
        return self._training.select(mask, torch.float32)

    def finish(self, state: list[Tensor]) -> list[Tensor]:
        return [fill_unseen(self._training, state[0].detach().double())]

    def forget_rows(self) -> None:
        del self._training

    def rows(self, values: list[np.ndarray]) -> Design:
        return Design.of(self.layout, self.layout.blocks(values, self.device))


class AdditiveBaseline(NetworkBaseline):
    _built: _Knots
    _network: Additive

    @property
    def shape_scale(self) -> Scale:
        """What the shapes are measured in."""
        if self.task == "regression":
            return "target"
        return "probability" if self._network.forwarded else "log_odds"

    def shape(self, feature: Hashable, target_class: Any = None) -> pd.DataFrame:
        """One feature's centred effect at each of its knots or levels, as the members' mean.

        Parameters
        ----------
        feature : str
            The name of a feature. An array's are x0, x1 and so on.
        target_class : label, optional
            For a classifier: by default the second of two classes, and otherwise the first.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> from evinam_core.baselines import NAMRegressor
        >>> X, y = [[x] for x in range(-50, 50)], list(range(-50, 50))
        >>> model = NAMRegressor(max_steps=100).fit(X, y)
        >>> model.shape("x0").columns.tolist()
        ['value', 'contribution', 'count']
        """
        check_is_fitted(self)
        layout, output = self._built.layout, self._output(target_class)[0]
        names = [column.name for column in self.columns_]
        index = match_columns([feature], names, "The model has no feature {}.")[0]
        term, span, table = layout.terms[index], layout.spans[1 + index], self._table()
        if self.shape_scale == "log_odds":
            table = log_odds(table, self._built.rates)
        values = knot_values(term)
        own, counts = (part[span].cpu().numpy() for part in (table[:, output], self._built.counts))
        # A term's last knot holds its mean over the training rows, so this centres the shape.
        columns = {"contribution": (own - own[-1])[: len(values)], "count": counts[: len(values)]}
        return pd.DataFrame({"value": term.column.decode(values), **columns})

    def parameter_parts(self, X: Any) -> dict[Any, pd.DataFrame]:
        """For each parameter or class, each row's summands: the background and the features.

        With ``link_at="feature"`` they add up to the parameter. With ``"sum"`` they add up to the
        link's input, which for a scale is in standard units.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)

        Returns
        -------
        dict of DataFrame
            By class, or for ``"mu"`` and, if it is learned, ``"sigma"``.

        Examples
        --------
        >>> from evinam_core.baselines import NAMRegressor
        >>> X, y = [[x] for x in range(-50, 50)], list(range(-50, 50))
        >>> model = NAMRegressor(max_steps=100).fit(X, y)
        >>> np.allclose(model.parameter_parts(X)["mu"].sum(axis=1), model.predict(X))
        True
        """
        values, index = self._encode(X)
        parts = self._built.layout.locate(values, self._built.device).read(self._table())
        names = list(self.classes_) if self.task == "classification" else ["mu", "sigma"]
        terms = ["background", *(column.name for column in self.columns_)]
        return {
            name: pd.DataFrame(part.T.cpu().numpy(), index=index, columns=terms)
            for name, part in zip(names, parts.unbind(2), strict=False)
        }

    def _table(self) -> Tensor:
        """The members' mean table, in the target's units or as logits or probabilities."""
        table = torch.stack([state[0] for state in self._states]).mean(0)
        forwarded = self._network.forwarded
        if not forwarded:
            table = self._network.head.before_link(table)
        if self.shape_scale == "target":
            _, centre, unit = self._units
            table[:, : None if forwarded else 1] *= unit
            table[self._built.layout.spans[0], 0] += centre
        return table

    def _architecture(self, problem: Problem) -> Architecture:
        return _Knots(problem, getattr(self, "link_at", "sum") == "feature", self.hidden_units)
