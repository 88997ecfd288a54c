"""From an estimator to a query or a workbook that predicts without Python."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, BinaryIO, cast

from evinam_core.data.write.atomic import atomic_write
from evinam_core.export.description import describe
from evinam_core.export.sql.query import to_sql
from evinam_core.export.workbook import workbook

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

    def to_excel(self, path: str | os.PathLike[str] | BinaryIO) -> None:
        """Write a workbook with each term's table, and a calculator of live formulas.

        A row that is typed into it gets the same prediction, with its parts. It has no intervals.

        Parameters
        ----------
        path : str, Path or binary file
            A file of that name is replaced, and only once the new one is complete.

        Examples
        --------
        >>> import io
        >>> from evinam_core import EviNAMRegressor
        >>> model = EviNAMRegressor().fit([[x] for x in range(6)], [-5, -3, -1, 2, 3, 5])
        >>> model.to_excel(file := io.BytesIO())
        >>> file.getvalue()[:2]
        b'PK'
        """
        data = workbook(describe(cast("GlassBox", self)))
        if isinstance(path, str | os.PathLike):
            with atomic_write(path) as file:
                file.write(data)
        else:
            path.write(data)
