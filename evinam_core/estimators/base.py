"""What the regressor and the classifier have in common."""

import copy
import io
import os
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from evinam_core import model_file
from evinam_core.data.columns import Column, encode
from evinam_core.data.weights import as_weights
from evinam_core.data.write.atomic import atomic_write
from evinam_core.domain import check, shifts
from evinam_core.domain.fit import fit_domain
from evinam_core.errors import InputError
from evinam_core.estimators import inputs, settings
from evinam_core.estimators.structure import read_structure
from evinam_core.estimators.tabular import SearchSpace, TableEstimator
from evinam_core.explain import bands, contributions, shapes, surfaces
from evinam_core.model import budgets
from evinam_core.model.activations import ActivationName
from evinam_core.model.results import Bands, Explanation, Scale, Surface
from evinam_core.training.counted.pairs import search
from evinam_core.training.fit import fit
from evinam_core.training.learned.fit import Settings
from evinam_core.training.problem import Problem


class EviNAM(TableEstimator):
    """The shared methods of :class:`EviNAMRegressor` and :class:`EviNAMClassifier`."""

    def __init__(
        self,
        *,
        evidence: str = "counted",
        interactions: int | Sequence[tuple[Hashable, Hashable]] = 0,
        monotone: Mapping[Hashable, int] | None = None,
        link: str = "identity",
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
        self.regularisation = regularisation
        self.regulariser = regulariser
        self.learning_rate = learning_rate
        self.link_at = link_at
        self.activation = activation
        self.device = device
        self.random_state = random_state

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with any scores set as ``held_out_``, for :func:`evinam_core.load`."""
        with atomic_write(path) as file:
            file.write(self.to_bytes())

    def to_bytes(self) -> bytes:
        """The model's file. It is read back first, so that none is given out that will not open."""
        if not hasattr(self, "fitted_"):
            raise InputError("The model has not been trained, so there is nothing to save.")
        data = model_file.write(self._saved())
        try:
            self._restored(model_file.read(io.BytesIO(data)))
        except InputError as error:
            raise InputError(
                f"The model was not saved, since its file would not open. {error}"
            ) from None
        return data

    def _saved(self) -> model_file.SavedModel:
        settings = self.get_params() | {"device": str(self.device)}
        if isinstance(self.random_state, np.random.RandomState):
            settings["random_state"] = None
        return model_file.SavedModel(
            settings=settings,
            target_name=self.target_name_,
            classes=self.classes_ if self.task == "classification" else None,
            by_name=self.by_name_,
            n_rows_without_target=self.n_rows_without_target_,
            held_out=self.held_out_,
            loss_curve=self.loss_curve_,
            fitted=self.fitted_,
            domain=self.domain_,
        )

    @classmethod
    def _restored(cls, saved: model_file.SavedModel) -> Self:
        """The reverse of ``_saved``. A model that fails on a few trial rows is refused."""
        with model_file.as_damage("the model in it does not work"):
            model = cls(**saved.settings)
            model.fitted_, model.domain_ = saved.fitted, saved.domain
            model.target_name_, model.by_name_ = saved.target_name, saved.by_name
            model.n_rows_without_target_ = saved.n_rows_without_target
            model.loss_curve_, model.held_out_ = saved.loss_curve, saved.held_out
            if saved.classes is not None:
                model.classes_ = saved.classes
            model_file.try_out(model, saved.fitted)
        return model

    @property
    def columns_(self) -> tuple[Column, ...]:
        return tuple(term.column for term in self.fitted_.layout.terms)

    @property
    def shape_scale(self) -> Scale:
        """What the shapes are measured in."""
        return self.fitted_.scale

    @property
    def pairs_(self) -> dict[str, tuple[Hashable, Hashable]]:
        """The two features of each pairwise term, by its label."""
        return {label: self.fitted_.features_of(pair) for label, pair in self.fitted_.pairs.items()}

    @property
    def link_(self) -> str:
        """``"log"`` if a regressor's effects multiply, and otherwise ``"identity"``."""
        return self.fitted_.family.link.name

    @property
    def directions_(self) -> dict[Hashable, int]:
        """1 for each feature whose shape was held to rise, and -1 for each held to fall."""
        terms = self.fitted_.layout.terms
        return {term.column.name: term.monotone for term in terms if term.monotone}

    def search_space(self) -> SearchSpace:
        if self.evidence == "counted":
            return {}
        return {"learning_rate": (0.005, 0.15), "regularisation": (1e-4, 0.3)}

    def explain(self, X: Any, target_class: Any = None) -> Explanation:
        """Split each row's prediction, and both of its uncertainties, over the features.

        A classifier explains the probability of ``target_class``: by default the second of two
        classes, and otherwise the first.
        """
        values, index = self._encode(X)
        return contributions.explain(self.fitted_, values, index, *self._output(target_class))

    def shape(self, feature: Hashable, target_class: Any = None) -> pd.DataFrame:
        """One feature's effect at each of its knots or levels; a missing ``value`` comes last.

        ``aleatoric`` is the mean over the training rows near the value, ``epistemic`` the
        standard deviation of the ``contribution``, and ``count`` the number of those rows. The
        two ``_share`` columns are the feature's own parts, as in the paper's Figure 2. For a pair,
        this is the ``frame`` of its ``surface``.
        """
        check_is_fitted(self)
        is_pair = isinstance(feature, tuple | list) or feature in self.pairs_
        if is_pair and feature not in self.fitted_.names:
            return self.surface(feature, target_class).frame
        return shapes.shape(
            self.fitted_, self.fitted_.index(feature), self._output(target_class)[0]
        )

    def surface(self, pair: Any, target_class: Any = None) -> Surface:
        """A pairwise term, by its label or its two features: what their own shapes cannot hold."""
        check_is_fitted(self)
        wanted = set(pair) if isinstance(pair, tuple | list) else None
        for label, features in self.pairs_.items():
            if set(features) == wanted or label == pair:
                return surfaces.surface(self.fitted_, label, *self._output(target_class))
        known = ", ".join(self.pairs_) or "none"
        raise InputError(f"The model has no pair {pair!r}. Its pairs: {known}.")

    def rank_pairs(
        self, X: Any, y: Any, most: int = 10, sample_weight: Any = None, groups: Any = None
    ) -> pd.DataFrame:
        """The pairs for which the model's errors on these rows show evidence, best first.

        ``gain`` is roughly the share of the squared error that each would remove.
        """
        settings.check({"most": most})
        frame = self._features(X)
        y, groups = inputs.as_target(y, len(frame)), inputs.as_groups(groups, len(frame))
        weights = as_weights(sample_weight, len(frame))
        weights = np.ones(len(frame)) if weights is None else weights
        rows = np.random.default_rng(0).permutation(np.flatnonzero(weights))
        rows = rows[: budgets.PAIR_SEARCH_ROWS]
        values = encode(self.columns_, frame.iloc[rows])
        errors = self._errors(frame.iloc[rows], y.iloc[rows])
        # A copy of a row would agree with it in every cell, and so look like evidence.
        kept = inputs.first_copies([*values, pd.factorize(y.iloc[rows])[0]])
        kept = kept & np.isfinite(errors).all(1)
        values, rows = [column[kept] for column in values], rows[kept]
        groups = None if groups is None else groups[rows]
        found = search.rank(self.fitted_, values, errors[kept], weights[rows], groups, most)
        names = self.fitted_.names
        ranked = [(names[a - 1], names[b - 1], gain) for (a, b), gain, _ in found]
        return pd.DataFrame(ranked, columns=["first", "second", "gain"])

    def bands(
        self,
        feature: Hashable,
        target_class: Any = None,
        confidence_level: float = 0.9,
        span: float = 0.3,
        *,
        beyond: bool = True,
    ) -> Bands:
        """The shape with bands smoothed by LOWESS over ``span`` of the training rows.

        A curve goes on ``beyond`` both ends of the training range, unless that is turned off.
        """
        check_is_fitted(self)
        inputs.check_share("confidence_level", confidence_level)
        if not 0 < span <= 1:
            raise InputError(f"span must be above 0 and at most 1, not {span!r}.")
        index, (output, target_class) = self.fitted_.index(feature), self._output(target_class)
        return bands.bands(
            self.fitted_, index, output, target_class, confidence_level, span, beyond
        )

    def importance(self, target_class: Any = None) -> pd.Series:
        """Each feature's and pair's mean absolute contribution on ``shape_scale``, largest first.

        For a classifier the default is the mean over the classes.
        """
        check_is_fitted(self)
        everything = range(len(self.classes_) if self.task == "classification" else 1)
        outputs = everything if target_class is None else [self._output(target_class)[0]]
        return shapes.importance(self.fitted_, outputs)

    def partial_residuals(
        self, X: Any, y: Any, feature: Hashable, target_class: Any = None
    ) -> pd.Series:
        """Each row's contribution from ``feature`` plus its error, on the scale of ``shape``."""
        (values, rows), output = self._encode(X), self._output(target_class)[0]
        index = self.fitted_.index(feature)
        errors = self._errors(X, inputs.as_target(y, len(rows)))[:, output]
        partial = shapes.partial_residuals(self.fitted_, index, values[index - 1], errors, output)
        return pd.Series(partial, index=rows, name="partial_residual")

    def check_domain(
        self, X: Any, false_alarm_rate: float = 0.01, *, with_partner: bool = False
    ) -> pd.DataFrame:
        """Find the rows that are unlike the training rows, on which the model cannot be trusted.

        ``score`` ranks the rows, oddest highest. ``p_value`` is the share of ordinary rows that
        would look as odd, and is 0 for a value beyond the range or in a gap, a new category, or a
        missing value where training had none. A row is ``flagged`` if that is at most
        ``false_alarm_rate``. ``feature`` is the one most responsible, and a flagged row has a
        ``reason``. ``with_partner`` adds ``partner``: the other feature of a flagged combination.

        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"age": np.arange(18, 78)})
        >>> model = EviNAMRegressor().fit(X, np.sqrt(X["age"]))
        >>> model.check_domain(pd.DataFrame({"age": [40, 140]}))["reason"].tolist()
        ['', 'age is 140, above the training range of 18 to 77.']
        """
        inputs.check_share("false_alarm_rate", false_alarm_rate)
        cells = self._features(X)
        values = encode(self.columns_, cells)
        found = check.check_domain(self.fitted_, self.domain_, values, cells, false_alarm_rate)
        return found if with_partner else found.drop(columns="partner")

    def column_shifts(self, X: Any) -> pd.DataFrame:
        """Compare each feature's spread in ``X`` with its spread in training, most changed first.

        ``shift`` is the share of the rows that would have to move for the two to match. A feature
        has ``shifted`` if that is over a tenth and, among 20 rows or more, beyond chance.
        """
        values, _ = self._encode(X)
        return shifts.column_shifts(self.fitted_, self.domain_, values)

    def expecting_new(self, features: Collection[Hashable]) -> Self:
        """A twin that does not flag a row merely for a new value of these ``features``.

        Its predictions and uncertainties are the same, and a missing value is flagged as before.
        In a combination, a value beyond the range counts as its nearest end, which adds some
        false alarms.

        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"day": np.arange(60)})
        >>> model, later = EviNAMRegressor().fit(X, np.sqrt(X["day"])), pd.DataFrame({"day": [99]})
        >>> [m.check_domain(later)["flagged"].item() for m in (model, model.expecting_new(["day"]))]
        [True, False]
        """
        twin, names = copy.copy(self), self.fitted_.names
        positions = [index for index, name in enumerate(names) if name in features]
        twin.domain_ = self.domain_.expecting_new(positions)
        return twin

    def _fit(self, problem: Problem) -> None:
        structure = read_structure(self.get_params(), problem)
        fitted, design = fit(problem, self._settings(), structure)
        self.fitted_, self.domain_ = fitted, fit_domain(design, problem)

    def _settings(self) -> Settings | None:
        if self.evidence == "counted":
            return None
        forwarded = self.link_at == "feature"
        return Settings(
            self.regularisation, self.regulariser, self.learning_rate, forwarded, self.activation
        )

    def _errors(self, X: Any, y: pd.Series) -> np.ndarray:
        """(rows, outputs): what the model missed by. NaN where there is no target."""
        raise NotImplementedError
