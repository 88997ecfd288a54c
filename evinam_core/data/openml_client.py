"""Calls to OpenML that end by a deadline, and fail with a message for the user."""

import inspect
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import pandas as pd

from evinam_core.errors import EviNAMError, InputError

T = TypeVar("T")

OVERLOADED = 107
"""OpenML's code for a database under load. It asks for another attempt."""
PAUSES = (1.0, 2.0, 4.0)
"""Seconds before each further attempt."""

_policy_lock = threading.Lock()
_policies: list[tuple[str, int]] = []
"""The user's own retry setting, once for each of our calls that is under way."""


class OpenMLUnavailableError(EviNAMError):
    """OpenML could not be reached, took too long or answered with an error."""


@dataclass(frozen=True)
class Deadline:
    """A time limit that the steps of one call share."""

    seconds: float
    began: float = field(default_factory=time.monotonic)

    def left(self) -> float:
        return max(0.0, self.began + self.seconds - time.monotonic())


def client() -> ModuleType:
    """The ``openml`` package, which is slow to import and creates folders as it loads."""
    import openml

    return openml


def cache_folder() -> Path:
    """Where the client keeps what it has had from its current server."""
    return Path(client().config.get_cache_directory())


def list_sets(**filters: Any) -> list[dict[str, Any]]:
    """The data sets that pass the server's filters. Call this through `ask`."""
    list_datasets = client().datasets.list_datasets
    # Up to version 0.15 the client gives a frame on request. Later ones give nothing else.
    if "output_format" in inspect.signature(list_datasets).parameters:
        filters["output_format"] = "dataframe"
    found: pd.DataFrame = list_datasets(**filters)
    return found.to_dict("records")


def ask(call: Callable[[], T], deadline: Deadline, data_id: int | None = None) -> T:
    """The result of a call that uses the client. ``data_id`` is for the messages."""
    with _single_attempts():
        return result(start(call, deadline), deadline, data_id)


def start(call: Callable[[], T], deadline: Deadline) -> Future[T]:
    """The client has no time-out, so it runs in a thread that can be left behind."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(_retried(call, deadline))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="openml", daemon=True).start()
    return future


def result(future: Future[T], deadline: Deadline, data_id: int | None = None) -> T:
    """Wait for a call that `start` began."""
    if not wait([future], timeout=deadline.left()).done:
        raise OpenMLUnavailableError(
            f"OpenML did not finish answering within {deadline.seconds:g} seconds. Try again in a "
            "while: a download that has begun carries on meanwhile."
        )
    error = future.exception()
    if error is None or isinstance(error, EviNAMError):
        return future.result()
    raise _explained(error, data_id) from error


@contextmanager
def _single_attempts() -> Iterator[None]:
    """Switch the client's retries off, and back on when the last of our calls has ended.

    They take ten seconds to say that there is no connection. The setting belongs to the whole
    process, where a notebook's own calls rely on it.
    """
    config = client().config
    with _policy_lock:
        own = _policies[0] if _policies else (config.retry_policy, config.connection_n_retries)
        _policies.append(own)
        config.set_retry_policy("human", 1)
    try:
        yield
    finally:
        with _policy_lock:
            _policies.pop()
            if not _policies:
                # The client takes 0 from its settings file to mean 1, but refuses it here.
                config.set_retry_policy(own[0], max(1, own[1]))


def _retried(call: Callable[[], T], deadline: Deadline) -> T:
    for pause in PAUSES:
        try:
            return call()
        except client().exceptions.OpenMLServerException as error:
            if error.code != OVERLOADED or pause >= deadline.left():
                raise
        time.sleep(pause)
    return call()


def _explained(error: BaseException, data_id: int | None) -> EviNAMError:
    import requests

    known = client().exceptions
    if isinstance(error, known.OpenMLPrivateDatasetError):
        which = "That OpenML data set" if data_id is None else f"OpenML data set {data_id}"
        return InputError(f"{which} is private.")
    if isinstance(error, known.OpenMLServerNoResult) and data_id is not None:
        return InputError(f"OpenML has no data set with the id {data_id}.")
    if isinstance(error, known.OpenMLServerException) and error.code == OVERLOADED:
        message = "OpenML is overloaded. Try again in a few minutes."
    elif isinstance(error, requests.exceptions.ChunkedEncodingError):
        message = "OpenML's answer was cut off. Try again."
    elif isinstance(error, requests.ConnectionError | requests.Timeout):
        message = "OpenML cannot be reached. Check your connection, or use a sample or a file."
    elif isinstance(error, OSError) and not isinstance(error, requests.RequestException):
        message = f"The data set cannot be saved in {cache_folder()}: {error.strerror or error}."
    else:
        message = "OpenML answered with an error. Try again in a while."
    return OpenMLUnavailableError(message)
