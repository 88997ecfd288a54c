"""A domain check that is fitted at its first use. Many fits, such as folds, never need it."""

from threading import Lock

from evinam_core.domain.fit import Sample, fit_domain
from evinam_core.domain.model import Domain
from evinam_core.model.fitted import Fitted


class LazyDomain:
    """It lets go of the training rows once it is fitted, and no copy or pickle of it has them."""

    def __init__(self, fitted: Fitted, source: Sample | Domain) -> None:
        self._fitted, self._source, self._lock = fitted, source, Lock()

    def get(self) -> Domain:
        with self._lock:
            if isinstance(self._source, Sample):
                self._source = fit_domain(self._fitted, self._source)
            return self._source

    def __reduce__(self) -> tuple[type["LazyDomain"], tuple[Fitted, Domain]]:
        return LazyDomain, (self._fitted, self.get())
