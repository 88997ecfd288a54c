"""The classifier."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from evinam_core.errors import InputError
from evinam_core.estimators import inputs
from evinam_core.estimators.base import EviNAM
from evinam_core.estimators.tabular import Classifier
from evinam_core.model.layout import Rows
from evinam_core.training.learned.fit import Settings


class EviNAMClassifier(Classifier, EviNAM):
    """Predict one of two or more classes, with probabilities that split exactly by feature.

    Parameters
    ----------
    evidence : {"counted", "learned"}
        ``"counted"`` adds the features' log-odds, and has nothing to tune. ``"learned"`` adds
        their votes (the paper's Eq. 9), which is much less accurate with more than two classes.
    interactions : int or list of pairs of feature names
        The most pairwise terms to look for, or the ones to fit. Needs counted evidence.
    monotone : dict, optional
        1 for each feature that may only raise the chance of the second class, and -1 if it may
        only lower it. Needs counted evidence and two classes. Such a feature is in no pair.
    threshold : float, optional
        With two classes, the second is predicted where its chance is at least this. By default the
        likelier one is. No fit depends on it, so it may be set afterwards.
    weighting : {"auto", "counts", "relative"}
        Whether ``sample_weight`` counts cases, or only its ratios matter. ``"auto"`` takes small
        whole numbers for counts.
    regularisation : float
        With learned evidence, the weight of the KL term.
    learning_rate : float
        With learned evidence, Adam's first rate.
    activation : {"softplus", "exp", "elu"}
        With learned evidence, what makes each feature's votes positive.
    link, exposure, link_at, regulariser
        Settings of :class:`EviNAMRegressor`. Leave them as they are.
    device : {"auto", "cpu", "cuda"}
        Where to train. ``"auto"`` takes a GPU for a large table, and the CPU if that fails.
    random_state : int, RandomState or None
        Seeds all that is random in training.

    Attributes
    ----------
    task : "classification"
    classes_ : array
        The labels, sorted.
    link_ : "identity"
    exposure_ : None
    shape_scale : {"log_odds", "probability"}
        What the shapes are measured in, with counted and with learned evidence.
    columns_ : tuple of Column
        The features' names, types and levels.
    terms_ : tuple of Column
        Everything that has a shape: the features, and then the cycles of any dates.
    cycles_ : dict
        For each cycle, by its name: its date, and ``"season"``, ``"weekday"`` or ``"hour"``.
    n_features_in_ : int
    feature_names_in_ : array of str
        Only if training had a DataFrame whose columns are named by strings.
    by_name_ : bool
        Whether training had a DataFrame, so that columns are matched by name.
    target_name_ : str
    n_rows_without_target_ : int
        The rows that training left out for that reason.
    n_copies_ : int
        The rows treated as copies of others: they count in every average, but add no evidence.
    groups_name_ : str or None
        The name of the groups, if they were a named Series. ``column_shifts`` looks for it.
    weighting_ : {"counts", "relative"} or None
        How the weights were read, if there were any.
    pairs_ : dict
        The two features of each pairwise term, by its label.
    directions_ : dict
        1 for each feature whose shape was held to rise, and -1 for each held to fall.
    evidence_ : {"counted", "learned"}
        The kind that was fitted.
    device_ : str
        Where the model was trained and now is. A model from a file is on ``"cpu"``.
    device_note_ : str
        Why a GPU that ``"auto"`` tried was given up. Otherwise empty.
    declared_ : dict
        The valid ranges and labels that were given to ``declaring``.
    edits_ : tuple of Edit
        What ``edit`` has done, in order. An edited model has no ``held_out_`` until it is set.
    loss_curve_ : list of float
    held_out_ : Scores or None
        None after ``fit``. Scores that are set here, as
        :func:`evinam_core.diagnostics.trial.fit_and_score` does, are saved with the model.
    corrections_, units_ : dict
        Empty after ``fit``. Set them to the ``corrections`` that the training table was read with
        and to its ``Reading.units``, and they are saved with the model.
        :func:`evinam_core.domain.screening.read_for` makes the same corrections in new tables.
    fitted_, domain_
        The model's tables and its domain check, for the library's own use.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"calls": rng.integers(0, 10, 500)})
    >>> y = np.where(X["calls"] + rng.normal(0, 1, 500) > 5, "leaves", "stays")
    >>> model = EviNAMClassifier().fit(X, y)
    >>> customers = pd.DataFrame({"calls": [1, 8, 80]})
    >>> model.predict(customers[:2]).tolist()
    ['stays', 'leaves']
    >>> model.predict_uncertainty(customers)["epistemic"].round(1).tolist()
    [0.0, 0.0, 1.0]
    """

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class: the Dirichlet's mean.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.

        Returns
        -------
        array of shape (rows, classes)
            In the order of ``classes_``.

        Examples
        --------
        >>> X = pd.DataFrame({"calls": np.arange(200) % 10})
        >>> model = EviNAMClassifier().fit(X, np.where(X["calls"] > 5, "leaves", "stays"))
        >>> new = pd.DataFrame({"calls": [1, 8]})
        >>> model.predict_proba(new).round().tolist()
        [[0.0, 1.0], [1.0, 0.0]]
        """
        values, _ = self._encode(X)
        return self.fitted_.evaluate(
            values, lambda rows: [self.fitted_.tables.probabilities(rows)]
        )[0]

    def predict_interval(
        self, X: Any, confidence_level: float = 0.9, target_class: Any = None
    ) -> np.ndarray:
        """Where each row's true chance of a class lies. More training rows make it narrower.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.
        confidence_level : float
            The share of the true chances that the intervals should hold, between 0 and 1.
        target_class : label, optional
            By default the second of two classes, and otherwise the first.

        Returns
        -------
        array of shape (rows, 2)
            The lower and the upper end.

        Examples
        --------
        >>> X = pd.DataFrame({"smoker": ["no", "yes"] * 200})
        >>> ill = np.arange(400) % 20 < np.where(X["smoker"] == "yes", 10, 2)
        >>> EviNAMClassifier().fit(X, ill).predict_interval(X[1:2]).round(1)
        array([[0.4, 0.6]])
        """
        inputs.check_share("confidence_level", confidence_level)
        (values, _), (output, _) = self._encode(X), self._output(target_class)
        return self.fitted_.evaluate(
            values, lambda rows: [self.fitted_.tables.interval(rows, output, confidence_level)]
        )[0]

    def predict_uncertainty(self, X: Any) -> pd.DataFrame:
        """The predicted class and both uncertainties, each between 0 and 1.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, features)
            A DataFrame's columns are matched by name, and others in it are ignored.

        Returns
        -------
        DataFrame
            ``prediction``; ``aleatoric``, the chance that two rows just like this one differ in
            class; and ``epistemic``, the share of the Dirichlet's strength that no evidence
            supplies.

        Examples
        --------
        >>> X = pd.DataFrame({"calls": np.arange(200) % 10})
        >>> model = EviNAMClassifier().fit(X, np.where(X["calls"] > 5, "leaves", "stays"))
        >>> new = pd.DataFrame({"calls": [1, 8]})
        >>> model.predict_uncertainty(new).columns.tolist()
        ['prediction', 'aleatoric', 'epistemic']
        """
        values, index = self._encode(X)

        def decided(rows: Rows) -> list[Tensor]:
            # Deciding block by block spares a table of all rows by all classes.
            chances, *doubts = self.fitted_.tables.distribution(rows)
            return [torch.from_numpy(self._decisions(chances.cpu().numpy())), *doubts]

        codes, aleatoric, epistemic = self.fitted_.evaluate(values, decided)
        columns = {
            "prediction": self.classes_[codes],
            "aleatoric": aleatoric,
            "epistemic": epistemic,
        }
        return pd.DataFrame(columns, index=index)

    def _settings(self) -> Settings | None:
        if self.link_at == "sum":
            raise InputError(
                'With link_at="sum" class probabilities would not split by feature. '
                "For that, use evinam_core.baselines.NAMClassifier."
            )
        return super()._settings()

    def _working_residuals(self, X: Any, y: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        return self._errors(X, y), 1 - (self.predict_proba(X) ** 2).sum(1)

    def _excess_over(self, X: Any, predicted: np.ndarray, output: int) -> np.ndarray:
        return self.predict_proba(X)[:, output] - predicted

    def _errors(self, X: Any, y: pd.Series) -> np.ndarray:
        inputs.check_labels(y, self.classes_)
        hits = np.column_stack([y.isin([label]) for label in self.classes_])
        return np.where(y.isna().to_numpy()[:, None], np.nan, hits) - self.predict_proba(X)
