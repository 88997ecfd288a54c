"""Data sets from OpenML, through its own client, with a deadline on every call."""

import hashlib
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from evinam_core.data.read.options import ReadOptions
from evinam_core.data.read.stored import DamagedFileError, is_arff
from evinam_core.data.roles import IDENTIFIER, Task
from evinam_core.data.tables import Reading, read_with_notes
from evinam_core.errors import EviNAMError, InputError

T = TypeVar("T")

MAX_MATCHES = 50
_GIVEN_UP_AFTER = 600.0
_downloads: dict[tuple[str, int], tuple[float, Future[Path]]] = {}
_downloads_lock = threading.Lock()


class OpenMLUnavailableError(EviNAMError):
    """OpenML could not be reached, took too long or answered with an error."""


@dataclass(frozen=True)
class Listing:
    """A data set as a list shows it. OpenML does not know every set's size and task."""

    id: int
    name: str
    task: Task | None
    rows: int | None
    features: int | None
    version: int | None = None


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
    openml = _client()

    def find() -> pd.DataFrame:
        exact = "_".join(name.split())
        if re.fullmatch(r"\w[\w.()-]*", exact, re.ASCII):
            found = openml.datasets.list_datasets(data_name=exact, output_format="dataframe")
            if not found.empty:
                return found
        # The server matches whole names only.
        found = _catalogue(openml.config.server, day=int(time.time() // 86400))
        if found.empty:
            return found
        return found[[all(word in str(n).lower() for word in words) for n in found["name"]]]

    listings = map(_listing, _result(_start(find), deadline).to_dict("records"))
    return sorted(listings, key=lambda entry: (len(entry.name), entry.id))[:MAX_MATCHES]


def listing_of(about: About, deadline: float = 5.0) -> Listing:
    """A described set's size and task. A cached set can do without them, so this never fails."""
    datasets = _client().datasets
    call = _start(lambda: datasets.list_datasets(data_id=[about.id], output_format="dataframe"))
    try:
        (record,) = _result(call, deadline).to_dict("records")
    except (EviNAMError, ValueError):
        return Listing(about.id, about.name, task=None, rows=None, features=None)
    return _listing(record)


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
    openml = _client()
    found = _result(_start(lambda: openml.datasets.get_dataset(int(data_id))), deadline, data_id)
    creators = [found.creator] if isinstance(found.creator, str) else found.creator or []
    licence = found.licence and f"licence: {found.licence}"
    credit = filter(None, [f"OpenML data set {data_id}", ", ".join(creators), licence])
    return About(
        id=int(data_id),
        name=found.name,
        description=found.description or "",
        credit="; ".join(credit) + ".",
        targets=_names(found.default_target_attribute),
        row_id=found.row_id_attribute,
        ignored=_names(found.ignore_attribute),
    )


def download(data_id: int, options: ReadOptions | None = None, deadline: float = 90.0) -> Reading:
    """All the columns of a data set, typed by our reader. The client keeps a copy on disk.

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
    path = _result(_file(int(data_id), refresh=False), deadline, data_id)
    name = f"OpenML data set {data_id}"
    try:
        return _read(path, options, name)
    except DamagedFileError:
        # The client checks no Parquet file, and would serve a corrupt one from its cache for ever.
        return _read(_result(_file(int(data_id), refresh=True), deadline, data_id), options, name)


def task_split(task_id: int, deadline: float = 90.0) -> TaskSplit:
    """The first fold of a task's first repeat."""
    openml = _client()

    def fetch() -> TaskSplit:
        task = openml.tasks.get_task(int(task_id))
        return TaskSplit(task.dataset_id, task.target_name, *task.get_train_test_split_indices())

    return _result(_start(fetch), deadline)


def _read(path: Path, options: ReadOptions | None, name: str) -> Reading:
    with path.open("rb") as file:
        start = file.read(1_000_000)
    if not (start.startswith(b"PAR1") or is_arff(start.decode(errors="replace"))):
        raise DamagedFileError(f"{name}: the downloaded file is damaged.")
    return read_with_notes(path, options, name=name)


def _client() -> ModuleType:
    import openml

    # The default of five attempts takes ten seconds to say that there is no connection.
    openml.config.set_retry_policy("human", 1)
    return openml


@lru_cache(maxsize=1)
def _catalogue(server: str, day: int) -> pd.DataFrame:
    """Every active data set. The arguments only say when the cached list is out of date."""
    return _client().datasets.list_datasets(output_format="dataframe")


def _file(data_id: int, refresh: bool) -> Future[Path]:
    """Start a download, or join one under way: two at once would write to the same file."""
    openml = _client()

    def fetch(refresh: bool = refresh) -> Path:
        found = openml.datasets.get_dataset(
            data_id, download_data=True, force_refresh_cache=refresh
        )
        if found.parquet_file:
            return Path(found.parquet_file)
        # The client checks an ARFF file only as it arrives, and one cut short still parses.
        path = Path(found.data_file)
        checksum = hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()
        return path if refresh or found.md5_checksum in (None, checksum) else fetch(refresh=True)

    key, now = (openml.config.server, data_id), time.monotonic()
    with _downloads_lock:
        for old, (began, future) in list(_downloads.items()):
            if future.done() or now - began > _GIVEN_UP_AFTER:
                del _downloads[old]
        if key not in _downloads:
            _downloads[key] = now, _start(fetch)
        return _downloads[key][1]


def _start(call: Callable[[], T]) -> Future[T]:
    """The client has no time-out, so it runs in a thread that can be left behind."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="openml", daemon=True).start()
    return future


def _result(future: Future[T], deadline: float, data_id: int | None = None) -> T:
    if not wait([future], timeout=deadline).done:
        raise OpenMLUnavailableError(
            f"OpenML did not finish answering within {deadline:g} seconds. Try again in a while: "
            "a download that has begun carries on meanwhile."
        )
    error = future.exception()
    if error is None:
        return future.result()
    known = _client().exceptions
    if isinstance(error, known.OpenMLPrivateDatasetError):
        raise InputError(f"OpenML data set {data_id} is private.") from error
    if isinstance(error, known.OpenMLServerNoResult) and data_id is not None:
        raise InputError(f"OpenML has no data set with the id {data_id}.") from error
    if isinstance(error, known.OpenMLHashException):
        message = "The file from OpenML arrived damaged. Try again."
    elif isinstance(error, OSError) and error.filename:
        message = f"The data set cannot be saved to {error.filename}: {error.strerror}."
    elif isinstance(error, OSError):
        message = "OpenML cannot be reached. Check your connection, or use a sample or a file."
    else:
        message = "OpenML answered with an error. Try again in a while."
    raise OpenMLUnavailableError(message) from error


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
