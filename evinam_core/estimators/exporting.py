"""From an estimator to a query or a workbook that predicts without Python."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from evinam_core.export.description import describe
from evinam_core.export.sql.query import to_sql

if TYPE_CHECKING:
    from evinam_core.model.protocols import GlassBox


class ExportingMixin:
    """The methods that export a fitted EviNAM."""

    def to_sql(
        self,
        table: str = "rows",
        dialect: str = "sqlite",
        *,
        schema: str | None = None,
        keep: Sequence[str] | None = None,
    ) -> str:
        """One SELECT that gives the same predictions in a database.

        Its columns are ``prediction``, any classes' probabilities, ``outside_training``, and each
        term's contribution. It has no intervals. A comment at its top says how to read it.

        Parameters
        ----------
        table : str
            The table or view with the rows. Its columns are named as in training.
        dialect : {"sqlite", "postgresql", "duckdb"}
            The database that is to run it.
        schema : str, optional
            The schema that the table is in.
        keep : list of str, optional
            The table's columns to repeat in the result, such as an id. By default, the features.

        Returns
        -------
        str

        Examples
        --------
        >>> import sqlite3
        >>> import pandas as pd
        >>> from evinam_core import EviNAMRegressor
        >>> X = pd.DataFrame({"dose": range(6)})
        >>> model = EviNAMRegressor().fit(X, [-5, -3, -1, 1, 3, 5])
        >>> database = sqlite3.connect(":memory:")
        >>> _ = pd.DataFrame({"dose": [4, 60]}).to_sql("visits", database)
        >>> pd.read_sql(model.to_sql("visits"), database)["outside_training"].tolist()
        [0, 1]
        >>> database.close()
        """
        keep = [keep] if isinstance(keep, str) else keep
        return to_sql(describe(cast("GlassBox", self)), table, dialect, schema, keep)
