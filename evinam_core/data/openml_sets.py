"""Find, describe and download data sets from OpenML, with a deadline on every call."""

import re
import time
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from evinam_core.data.limits import check_shape
from evinam_core.data.openml_client import (
    Deadline,
    OpenMLUnavailableError,
    ask,
    cache_folder,
    client,
    list_sets,
)
from evinam_core.data.openml_files import SetFiles
from evinam_core.data.read.options import ReadOptions
from evinam_core.data.read.stored import DamagedFileError
from evinam_core.data.roles import IDENTIFIER, Task
from evinam_core.data.tables import Reading, naming, read_with_notes
from evinam_core.errors import EviNAMError, InputError

MAX_MATCHES = 50
CATALOGUE_SECONDS = 900.0
"""How long the list of all data sets serves further searches."""
_LISTING_SECONDS = 5.0
_STATUS_WARNINGS = {
    "deactivated": "OpenML has deactivated this data set, usually a sign that faults were found "
    "in it. Search for its name to see whether there is a newer version.",
    "in_preparation": "OpenML lists this data set as in preparation: it has not been approved.",
}
_catalogues: dict[str, tuple[float, list["Listing"]]] = {}


@dataclass(frozen=True)
class Listing:
    """A data set as a list shows it. OpenML does not know every set's size and task."""

    id: int
    name: str
    task: Task | None
    rows: int | None
    features: int | None
    version: int | None = None

    def check_size(self) -> None:
        """Refuse a set that is known to be too large to read."""
        check_shape(self.rows or 0, (self.features or 0) + 1)


@dataclass(frozen=True)
class About:
    """What OpenML says about a data set.

    Attributes
    ----------
    id : int
    name, description, credit : str
    targets : tuple of str
        The columns that are meant to be predicted.
    row_id : str or None
        The column that names the rows.
    ignored : tuple of str
        Columns that its author says not to use.
    warning : str or None
        Why not to rely on it, if OpenML has deactivated it or not yet approved it.

    Examples
    --------
    >>> about = About(1, "flats", "", "", targets=("rent",), row_id=None, ignored=("note",))
    >>> about.targets[0]
    'rent'
    """

    id: int
    name: str
    description: str
    credit: str
    targets: tuple[str, ...]
    row_id: str | None
    ignored: tuple[str, ...]
    warning: str | None = None

    def left_out(self) -> dict[str, str]:
        """The columns that are not meant as features, each with the reason.

        Returns
        -------
        dict

        Examples
        --------
        >>> about = About(1, "flats", "", "", targets=("rent",), row_id=None, ignored=("note",))
        >>> about.left_out()
        {'note': "The data set's author says to ignore it."}
        """
        reasons = dict.fromkeys(self.ignored, "The data set's author says to ignore it.")
        if len(self.targets) > 1:
            reasons |= dict.fromkeys(self.targets, "It is one of the data set's targets.")
        return reasons | ({self.row_id: IDENTIFIER} if self.row_id else {})


@dataclass(frozen=True)
class TaskSplit:
    """A task's target, and the positions of its training and test rows in the data set."""

    data_id: int
    target: str
    train: np.ndarray
    test: np.ndarray


def search(name: str, deadline: float = 45.0) -> list[Listing]:
    """The active data sets of this name or, if there are none, with its words in their name.

    Parameters
    ----------
    name : str
    deadline : float
        Seconds to wait, after which `OpenMLUnavailableError` is raised.

    Returns
    -------
    list of Listing
        Each one's ``id``, ``name``, ``task`` and size, shortest name first.

    Examples
    --------
    This needs a connection:

    >>> from evinam_core.data import openml_sets
    >>> ids = [found.id for found in openml_sets.search("housing")]  # doctest: +SKIP
    """
    words = re.findall(r"[^\W_]+", name.lower())
    if not words:
        raise InputError("Type a data set's name, or a part of it.")

    def find() -> list[Listing]:
        exact = "_".join(name.split())
        if re.fullmatch(r"\w[\w.()-]*", exact, re.ASCII) and (found := _listings(data_name=exact)):
            return found
        # The server matches whole names only.
        return _from_the_catalogue(words)

    listings = ask(find, Deadline(deadline))
    return sorted(listings, key=lambda entry: (len(entry.name), entry.id))[:MAX_MATCHES]


def listing_of(about: About, deadline: float = _LISTING_SECONDS) -> Listing:
    """A described set's size and task. A cached set can do without them, so this never fails."""
    try:
        (found,) = ask(lambda: _listings(data_id=[about.id], status="all"), Deadline(deadline))
    except (EviNAMError, ValueError):
        return Listing(about.id, about.name, task=None, rows=None, features=None)
    return found


def describe(data_id: int, deadline: float = 15.0) -> About:
    """What OpenML says about a data set, without downloading its rows.

    Parameters
    ----------
    data_id : int
        The data set's number on openml.org.
    deadline : float
        Seconds to wait, after which `OpenMLUnavailableError` is raised.

    Returns
    -------
    About

    Examples
    --------
    This needs a connection:

    >>> from evinam_core.data import openml_sets
    >>> targets = openml_sets.describe(44977).targets  # doctest: +SKIP
    """
    return _described(int(data_id), Deadline(deadline))[0]


def download(data_id: int, options: ReadOptions | None = None, deadline: float = 90.0) -> Reading:
    """All the columns of a data set, typed by our reader. A copy is kept on disk.

    A set that OpenML has deactivated gives a warning, which is also the first of the ``notes``.

    Parameters
    ----------
    data_id : int
        The data set's number on openml.org.
    options : ReadOptions, optional
        Overrides for what the reader would decide.
    deadline : float
        Seconds to wait, after which `OpenMLUnavailableError` is raised.

    Returns
    -------
    Reading
        Its ``table`` is the DataFrame.

    Examples
    --------
    This needs a connection:

    >>> from evinam_core.data import openml_sets
    >>> table = openml_sets.download(44977).table  # doctest: +SKIP
    """
    limit, name = Deadline(deadline), f"OpenML data set {data_id}"
    about, files = _described(int(data_id), limit)

    def file(try_parquet: bool) -> Path:
        if path := files.cached():
            return path
        with naming(b"", name):
            listing_of(about, min(_LISTING_SECONDS, limit.left() / 3)).check_size()
            return files.fetch(limit, try_parquet)

    path = file(try_parquet=True)
    try:
        reading = read_with_notes(path, options, name=name)
    except DamagedFileError:
        if path != files.parquet:
            raise
        # Damage inside a Parquet file shows only when it is read.
        path.unlink(missing_ok=True)
        reading = read_with_notes(file(try_parquet=False), options, name=name)
    if about.warning is None:
        return reading
    warnings.warn(f"{name}: {about.warning}", stacklevel=2)
    return replace(reading, notes=(about.warning, *reading.notes))


def task_split(task_id: int, deadline: float = 90.0) -> TaskSplit:
    """The first fold of a task's first repeat."""

    def fetch() -> TaskSplit:
        task = client().tasks.get_task(int(task_id))
        try:
            train, test = task.get_train_test_split_indices()
        except Exception:
            # The client caches whatever arrived, a network's sign-in page included.
            (cache_folder() / "tasks" / str(task_id) / "datasplits.arff").unlink(missing_ok=True)
            raise
        return TaskSplit(task.dataset_id, task.target_name, train, test)

    return ask(fetch, Deadline(deadline))


def _described(data_id: int, deadline: Deadline) -> tuple[About, SetFiles]:
    found = ask(lambda: client().datasets.get_dataset(data_id), deadline, data_id)
    files = SetFiles.of(found)
    creators = [found.creator] if isinstance(found.creator, str) else found.creator or []
    licence = found.licence and f"licence: {found.licence}"
    credit = filter(None, [f"OpenML data set {data_id}", ", ".join(creators), licence])
    about = About(
        id=data_id,
        name=found.name,
        description=found.description or "",
        credit="; ".join(credit) + ".",
        targets=_names(found.default_target_attribute),
        row_id=found.row_id_attribute,
        ignored=_names(found.ignore_attribute),
        warning=_STATUS_WARNINGS.get(files.field("status") or ""),
    )
    return about, files


def _from_the_catalogue(words: list[str]) -> list[Listing]:
    """The active sets with all these words in their name."""

    def matches(catalogue: list[Listing]) -> list[Listing]:
        return [entry for entry in catalogue if all(word in entry.name.lower() for word in words)]

    server = client().config.server
    expires, kept = _catalogues.get(server, (0.0, []))
    # The kept list may have arrived incomplete, so only a fresh one can say that nothing matches.
    if time.monotonic() < expires and (found := matches(kept)):
        return found
    if not (catalogue := _listings()):
        raise OpenMLUnavailableError(
            "OpenML sent an empty list of data sets. Try again in a while."
        )
    _catalogues[server] = time.monotonic() + CATALOGUE_SECONDS, catalogue
    return matches(catalogue)


def _listings(**filters: Any) -> list[Listing]:
    return [_listing(record) for record in list_sets(**filters)]


def _listing(record: dict[Any, Any]) -> Listing:
    def count(quality: str) -> int | None:
        value = record.get(quality, -1)
        return int(value) if value >= 0 else None

    classes, columns = count("NumberOfClasses"), count("NumberOfFeatures")
    return Listing(
        id=int(record["did"]),
        name=str(record["name"]),
        task=None if classes is None else "classification" if classes else "regression",
        rows=count("NumberOfInstances"),
        features=columns and columns - 1,  # OpenML counts the target too.
        version=count("version"),
    )


def _names(value: str | list[str] | None) -> tuple[str, ...]:
    joined = value if isinstance(value, str) else ",".join(value or [])
    return tuple(filter(None, (name.strip(' "') for name in joined.split(","))))
