"""What the regressor and the classifier have in common: their settings, and the fit."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evinam_core.data.columns import Column
from evinam_core.data.cycles import Cycle
from evinam_core.data.percentages import PERCENTAGES, trained_on_fractions
from evinam_core.domain.fit import Sample
from evinam_core.domain.lazy import LazyDomain
from evinam_core.errors import PercentageWarning
from evinam_core.estimators import settings
from evinam_core.estimators.editing import EditingMixin
from evinam_core.estimators.exporting import ExportingMixin
from evinam_core.estimators.kept_rows import KeptRows
from evinam_core.estimators.saving import SavingMixin
from evinam_core.estimators.structure import read_structure
from evinam_core.estimators.tabular import SearchSpace
from evinam_core.model.activations import ActivationName
from evinam_core.training.dates import with_cycles
from evinam_core.training.fit import fit
from evinam_core.training.learned.fit import Settings
from evinam_core.training.problem import Problem


class EviNAM(EditingMixin, SavingMixin, ExportingMixin):
    """The shared methods of :class:`EviNAMRegressor` and :class:`EviNAMClassifier`."""

    def __init__(
        self,
        *,
        evidence: str = "counted",
        interactions: int | Sequence[tuple[Hashable, Hashable]] = 0,
        monotone: Mapping[Hashable, int] | None = None,
        link: str = "auto",
        exposure: Hashable | None = None,
        threshold: float | None = None,
        weighting: str = "auto",
        regularisation: float = 0.01,
        regulariser: str = "meinert",
        learning_rate: float = 0.04,
        link_at: str = "feature",
        activation: ActivationName = "softplus",
        device: str = "auto",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.evidence = evidence
        self.interactions = interactions
        self.monotone = monotone
        self.link = link
        self.exposure = exposure
        self.threshold = threshold
        self.weighting = weighting
        self.regularisation = regularisation
        self.regulariser = regulariser
        self.learning_rate = learning_rate
        self.link_at = link_at
        self.activation = activation
        self.device = device
        self.random_state = random_state

    @property
    def columns_(self) -> tuple[Column, ...]:
        """The features' names, types and levels."""
        return tuple(term.column for term in self.fitted_.layout.features)

    @property
    def terms_(self) -> tuple[Column, ...]:
        """Everything that has a shape: the features, and then the cycles of any dates."""
        return tuple(term.column for term in self.fitted_.layout.terms)

    @property
    def cycles_(self) -> dict[Hashable, tuple[Hashable, Cycle]]:
        """For each cycle, by its name: its date, and whether it is the season, weekday or hour."""
        names, terms = self.fitted_.names, self.fitted_.layout.terms
        return {
            term.column.name: (names[part.date - 1], part.cycle)
            for term in terms
            if (part := term.part)
        }

    @property
    def link_(self) -> str:
        """``"log"`` if a regressor's effects multiply, and otherwise ``"identity"``."""
        return self.fitted_.family.link.name

    @property
    def exposure_(self) -> Hashable | None:
        """The feature to which a regressor's prediction is proportional, if there is one."""
        exposure = self.fitted_.layout.exposure
        return None if exposure is None else self.fitted_.names[exposure.term - 1]

    @property
    def directions_(self) -> dict[Hashable, int]:
        """1 for each feature whose shape was held to rise, and -1 for each held to fall."""
        terms = self.fitted_.layout.terms
        return {term.column.name: term.monotone for term in terms if term.monotone}

    def search_space(self) -> SearchSpace:
        """What :func:`evinam_core.baselines.tune` searches.

        Returns
        -------
        dict
            The lowest and highest value of each setting. Empty with counted evidence.

        Examples
        --------
        >>> from evinam_core import EviNAMRegressor
        >>> sorted(EviNAMRegressor(evidence="learned").search_space())
        ['learning_rate', 'regularisation']
        """
        if self.evidence == "counted":
            return {}
        return {"learning_rate": (0.005, 0.15), "regularisation": (1e-4, 0.3)}

    @property
    def _fits_quickly(self) -> bool:
        return self.evidence == "counted"

    def _unused(self) -> dict[str, str]:
        return settings.unused(self.get_params(), self.task)

    def _features(self, X: Any) -> pd.DataFrame:
        frame = super()._features(X)
        if PERCENTAGES not in frame.attrs:
            return frame
        for (name, cells), term in zip(frame.items(), self.fitted_.layout.features, strict=True):
            known = self.units_.get(str(term.column.name)) == "%"
            if known or name not in frame.attrs[PERCENTAGES] or term.column.kind != "number":
                continue
            seen = term.occupied
            if seen.size and trained_on_fractions(
                term.column.encode(cells), seen.min(), seen.max()
            ):
                warnings.warn(
                    f"The column {name!r} has 12% as 12, but none of its values in training was "
                    f"above {seen.max():g}. If those were fractions, divide the column by 100.",
                    PercentageWarning,
                    stacklevel=2,
                )
        return frame

    def _fit(self, problem: Problem) -> None:
        settings.check_threshold(self.threshold, problem.n_classes)
        expanded = with_cycles(problem) if self.evidence == "counted" else problem
        structure = read_structure(self.get_params(), expanded)
        fitted = fit(expanded, self._settings(), structure)
        kept = KeptRows.of(fitted, problem)
        self.fitted_, self._domain = fitted, LazyDomain(fitted, Sample.of(problem))
        self._kept_rows, self._unedited_scores = kept, None

    def _settings(self) -> Settings | None:
        if self.evidence == "counted":
            return None
        forwarded = self.link_at == "feature"
        return Settings(
            self.regularisation, self.regulariser, self.learning_rate, forwarded, self.activation
        )
