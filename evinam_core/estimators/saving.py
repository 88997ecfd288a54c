"""From an estimator to its model file, and back."""

import io
import os
from typing import Self

import numpy as np

from evinam_core import model_file
from evinam_core.data.read.options import plain_corrections
from evinam_core.data.write.atomic import atomic_write
from evinam_core.errors import InputError
from evinam_core.estimators.domain_check import DomainCheckMixin
from evinam_core.estimators.kept_rows import KeptRows
from evinam_core.metrics import Scores
from evinam_core.model.families.dirichlet import LearnedDirichlet
from evinam_core.model.families.nig import LearnedNIG


class SavingMixin(DomainCheckMixin):
    """The methods that write a fitted EviNAM."""

    device: str
    _kept_rows: KeptRows
    _unedited_scores: Scores | None

    @property
    def evidence_(self) -> str:
        """The kind of evidence that was fitted, whatever has been set since."""
        learned = isinstance(self.fitted_.tables, LearnedNIG | LearnedDirichlet)
        return "learned" if learned else "counted"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with any scores set as ``held_out_``, for :func:`evinam_core.load`.

        Parameters
        ----------
        path : str or Path
            A file of that name is replaced, and only once the new one is complete.

        Examples
        --------
        >>> import tempfile
        >>> from evinam_core import EviNAMRegressor, load
        >>> model = EviNAMRegressor().fit([[x] for x in range(6)], [-5, -3, -1, 2, 3, 5])
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     model.save(f"{folder}/line.evinam")
        ...     load(f"{folder}/line.evinam").n_features_in_
        1
        """
        with atomic_write(path) as file:
            file.write(self.to_bytes())

    def to_bytes(self) -> bytes:
        """The model's file. It is read back first, so that none is given out that will not open.

        Returns
        -------
        bytes
            What ``save`` writes.

        Examples
        --------
        >>> from evinam_core import EviNAMRegressor, load
        >>> model = EviNAMRegressor().fit([[x] for x in range(6)], [-5, -3, -1, 2, 3, 5])
        >>> load(io.BytesIO(model.to_bytes())).task
        'regression'
        """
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
        settings = self.get_params() | {"device": str(self.device), "evidence": self.evidence_}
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
            fitted=self._kept_rows.with_profile(self.fitted_),
            domain=self.domain_,
            n_copies=self.n_copies_,
            weighting=self.weighting_,
            groups_name=self.groups_name_,
            corrections=plain_corrections(self.corrections_),
            units=dict(self.units_),
            unedited_scores=self._unedited_scores,
        )

    @classmethod
    def _restored(cls, saved: model_file.SavedModel) -> Self:
        """The reverse of ``_saved``. A model that fails on a few trial rows is refused."""
        with model_file.as_damage("the model in it does not work"):
            model = cls(**saved.settings)
            model.fitted_ = saved.fitted
            model._set_domain(saved.domain)
            model.target_name_, model.by_name_ = saved.target_name, saved.by_name
            model.n_rows_without_target_ = saved.n_rows_without_target
            model.n_copies_, model.weighting_ = saved.n_copies, saved.weighting
            model.groups_name_ = saved.groups_name
            model.device_, model.device_note_ = "cpu", ""
            model.corrections_, model.units_ = saved.corrections, saved.units
            model.loss_curve_, model.held_out_ = saved.loss_curve, saved.held_out
            model._unedited_scores = saved.unedited_scores
            if saved.classes is not None:
                model.classes_ = saved.classes
            model_file.try_out(model, saved.fitted)
        return model
