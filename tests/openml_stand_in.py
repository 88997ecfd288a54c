"""A small OpenML server on loopback, with made-up data, for testing the real client.

Import the ``openml_server`` fixture into a test module to use it.
"""

import gzip
import hashlib
import io
import re
import socket
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pytest

from evinam_core.data import openml_client, openml_sets

NAMESPACE = 'xmlns:oml="http://openml.org/openml"'
PARQUET_FAULTS = (
    "missing",
    "forbidden",
    "silent",
    "stalled",
    "cut off",
    "short",
    "corrupt",
    "html",
)
SIGN_IN_PAGE = b"<html><body>Sign in to this network</body></html>"


@dataclass
class Hosted:
    """A data set on the server. ``fields`` go into its description as they are.

    Like OpenML, the server gives every dense set a Parquet address. ``parquet`` says what is there:
    "whole", or one of `PARQUET_FAULTS`. ``qualities`` replace the counts that lists show.
    """

    name: str
    table: pd.DataFrame
    fields: dict = field(default_factory=dict)
    parquet: str = "missing"
    arff: str | None = None
    encoding: str = "utf-8"
    status: str = "active"
    qualities: dict = field(default_factory=dict)

    @property
    def format(self):
        return self.fields.get("format", "ARFF")

    def arff_bytes(self):
        if self.arff is not None:
            return self.arff.encode(self.encoding)
        lines = [f"@relation {self.name}"]
        for name, column in self.table.items():
            nominal = isinstance(column.dtype, pd.CategoricalDtype)
            kind = "{" + ",".join(column.cat.categories) + "}" if nominal else "numeric"
            lines.append(f"@attribute {name} {kind}")
        rows = self.table.to_csv(header=False, index=False, na_rep="?", lineterminator="\n")
        return "\n".join([*lines, "@data", rows]).encode(self.encoding)

    def parquet_bytes(self):
        buffer = io.BytesIO()
        self.table.to_parquet(buffer, index=False)
        return buffer.getvalue()


def houses(rows=80):
    rng = np.random.default_rng(0)
    rooms = rng.integers(1, 250, rows)
    return pd.DataFrame(
        {
            "parcel": rng.permutation(rows) * 7,
            "price": (1000 * rooms + rng.normal(0, 50, rows)).round(2),
            "rooms": rooms.astype(np.uint8),
            "town": pd.Categorical(rng.choice(["Évry", "Ayr"], rows), ["Évry", "Ayr", "Unused"]),
            "tax": rng.uniform(1, 9, rows).round(2),
        }
    )


def made_up_sets():
    roles = {
        "default_target_attribute": "price",
        "row_id_attribute": "parcel",
        "ignore_attribute": "tax",
    }
    sparse = (
        "@relation s\n@attribute a numeric\n@attribute b numeric\n@attribute c {no,yes}\n"
        "@data\n{0 2}\n{1 3, 2 yes}\n"
    )
    return {
        44977: Hosted("california_housing", houses(), roles, parquet="whole"),
        7: Hosted("tiny_houses", houses(), roles),
        8: Hosted("two_targets", houses(), {"default_target_attribute": "price,tax"}),
        9: Hosted("no_target", houses()),
        10: Hosted("sparse", houses(2), {"format": "Sparse_ARFF"}, arff=sparse),
        11: Hosted("old_houses", houses(), roles, parquet="whole", status="deactivated"),
    }


def folds(rows, count=10):
    """The test rows of each fold of a task on ``rows`` rows."""
    return np.array_split(np.random.default_rng(1882).permutation(rows), count)


def _element(name, content):
    return f"<oml:{name}>{content}</oml:{name}>"


def _fields(fields):
    return "".join(_element(name, escape(str(value))) for name, value in fields.items())


def _document(root, content, status=200):
    return status, f"<oml:{root} {NAMESPACE}>{content}</oml:{root}>".encode()


def _error(code, message):
    return _document("error", _fields({"code": code, "message": message}), status=412)


class _CutOff(bytes):
    """A body of which half is sent before the connection closes."""


class _Stalled(_CutOff):
    """A body of which half is sent before the server falls silent."""


class StandIn(ThreadingHTTPServer):
    """OpenML's API and its file store. ``requests`` lists the paths asked.

    ``fault`` may be "hang", "busy", "html", "garbled" or "cut off", and applies to the paths that
    contain ``faulty``. The next ``overloaded`` of those get error 107. ``tasks`` gives each task's
    data set and target.
    """

    PRIVATE_ID = 13

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.sets = made_up_sets()
        self.tasks = {700: (7, "price"), 701: (7, "town"), 800: (8, "tax")}
        self.fault = None
        self.faulty = ""
        self.overloaded = 0
        self.requests = []
        self.keys = {}
        self.fixed_replies = {}
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self.released.set()
        self.shutdown()
        self.server_close()

    def reply(self, path):
        self.requests.append(path)
        if self.faulty not in path:
            return self._reply(path)
        if self.overloaded and not path.endswith(".pq"):
            self.overloaded -= 1
            return _error(107, "Database connection error")
        if self.fault == "hang":
            self.released.wait()
        if self.fault == "busy":
            return 503, b"Service unavailable"
        if self.fault == "html":
            return 200, SIGN_IN_PAGE
        status, body = self._reply(path)
        if self.fault == "garbled" and path.endswith((".arff", ".pq")):
            return status, body[:-40]
        return status, _CutOff(body) if self.fault == "cut off" else body

    def files_asked(self):
        return [path.rpartition(".")[2] for path in self.requests if "." in path]

    def handle_error(self, request, client_address):
        """A client that has given up is no fault of the server's."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def _reply(self, path):
        if path in self.fixed_replies:
            return self.fixed_replies[path]
        if found := re.fullmatch(r"/api/v1/xml/data/(\d+)", path):
            return self._description(int(found[1]))
        if path.startswith("/api/v1/xml/data/list"):
            parts = path.split("/")[6:]
            return self._list(dict(zip(parts[::2], parts[1::2], strict=True)))
        if found := re.fullmatch(r"/data/v1/download/(\d+)/.+\.arff", path):
            return 200, self.sets[int(found[1])].arff_bytes()
        if found := re.fullmatch(r"/datasets/\d+/\d+/dataset_(\d+)\.pq", path):
            return self._parquet(self.sets[int(found[1])])
        if found := re.fullmatch(r"/api/v1/xml/data/features/(\d+)", path):
            return self._features(int(found[1]))
        if found := re.fullmatch(r"/api/v1/xml/task/(\d+)", path):
            return self._task(int(found[1]))
        if found := re.fullmatch(r"/api_splits/get/(\d+)/Task_\1_splits\.arff", path):
            return self._splits(int(found[1]))
        return _error(100, "Function not valid")

    def _parquet(self, hosted):
        if hosted.parquet == "silent":
            self.released.wait()
        whole = hosted.parquet_bytes()
        return {
            "whole": (200, whole),
            "silent": (200, whole),
            "missing": (404, b"<Error><Code>NoSuchKey</Code></Error>"),
            "forbidden": (403, b"<Error><Code>AccessDenied</Code></Error>"),
            "stalled": (200, _Stalled(whole)),
            "cut off": (200, _CutOff(whole)),
            "short": (200, whole[:-40]),
            "corrupt": (200, whole[:4] + bytes(len(whole) - 8) + whole[-4:]),
            "html": (200, SIGN_IN_PAGE),
        }[hosted.parquet]

    def _description(self, data_id):
        if data_id == self.PRIVATE_ID:
            return _error(112, "No access granted")
        if data_id not in self.sets:
            return _error(111, "Unknown dataset")
        hosted = self.sets[data_id]
        parquet = f"{self.url}/datasets/{data_id // 10_000:04}/{data_id:04}/dataset_{data_id}.pq"
        fields = {
            "id": data_id,
            "name": hosted.name,
            "version": 1,
            "description": "Made-up **houses** for tests.",
            "format": "ARFF",
            "licence": "Public",
            "url": f"{self.url}/data/v1/download/{data_id}/{hosted.name}.arff",
            **({"parquet_url": parquet} if hosted.format == "ARFF" else {}),
            "file_id": data_id,
            "visibility": "public",
            "status": hosted.status,
            "md5_checksum": hashlib.md5(hosted.arff_bytes()).hexdigest(),
        }
        return _document("data_set_description", _fields(fields | hosted.fields))

    def _features(self, data_id):
        entries = []
        for index, (name, column) in enumerate(self.sets[data_id].table.items()):
            levels = list(column.cat.categories) if column.dtype == "category" else []
            facts = {"index": index, "name": name, "data_type": "nominal" if levels else "numeric"}
            values = "".join(_fields({"nominal_value": level}) for level in levels)
            entries.append(_element("feature", _fields(facts) + values))
        return _document("data_features", "".join(entries))

    def _task(self, task_id):
        if task_id not in self.tasks:
            return _error(151, "Unknown task")
        data_id, target = self.tasks[task_id]
        nominal = self.sets[data_id].table[target].dtype == "category"
        kind = (1, "Supervised Classification") if nominal else (2, "Supervised Regression")
        url = f"{self.url}/api_splits/get/{task_id}/Task_{task_id}_splits.arff"
        source = _element("data_set", _fields({"data_set_id": data_id, "target_feature": target}))
        procedure = _element(
            "estimation_procedure",
            _fields({"id": 1, "type": "crossvalidation", "data_splits_url": url})
            + '<oml:parameter name="number_repeats">1</oml:parameter>'
            + '<oml:parameter name="number_folds">10</oml:parameter>',
        )
        return _document(
            "task",
            _fields({"task_id": task_id, "task_type_id": kind[0], "task_type": kind[1]})
            + f'<oml:input name="source_data">{source}</oml:input>'
            + f'<oml:input name="estimation_procedure">{procedure}</oml:input>',
        )

    def _splits(self, task_id):
        rows = len(self.sets[self.tasks[task_id][0]].table)
        lines = ["@relation splits", "@attribute type {TRAIN,TEST}"]
        lines += [f"@attribute {name} numeric" for name in ("rowid", "repeat", "fold")] + ["@data"]
        for fold, test in enumerate(folds(rows)):
            lines += [f"{'TEST' if row in test else 'TRAIN'},{row},0,{fold}" for row in range(rows)]
        return 200, "\n".join(lines).encode()

    def _list(self, filters):
        if set(filters) - {"data_name", "data_id", "status", "limit", "offset"}:
            return _error(370, "Illegal filter specified")
        entries = []
        for data_id, hosted in self.sets.items():
            if (
                filters.get("data_name", hosted.name).lower() != hosted.name.lower()
                or str(data_id) not in filters.get("data_id", str(data_id)).split(",")
                or filters.get("status", "active") not in ("all", hosted.status)
            ):
                continue
            rows, columns = hosted.table.shape
            counts = {"NumberOfInstances": rows, "NumberOfFeatures": columns} | hosted.qualities
            if "default_target_attribute" in hosted.fields:
                counts["NumberOfClasses"] = 0
            qualities = [f'<oml:quality name="{k}">{n}.0</oml:quality>' for k, n in counts.items()]
            facts = {"did": data_id, "name": hosted.name, "version": 1, "status": hosted.status}
            facts |= {"format": hosted.format, "file_id": data_id}
            entries.append(_element("dataset", _fields(facts) + "".join(qualities)))
        page = entries[int(filters.get("offset", 0)) :][: int(filters.get("limit", len(entries)))]
        return _document("data", "".join(page)) if page else _error(372, "No results")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        self.server.keys[path] = parse_qs(query).get("api_key")
        status, reply = self.server.reply(unquote(path))
        self.send_response(status)
        if path.endswith(".pq"):
            body = reply
            self.send_header("Content-Type", "application/octet-stream")
        else:
            body = gzip.compress(reply)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hashlib.md5(body).hexdigest()}"')
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[: len(body) // 2] if isinstance(reply, _CutOff) else body)
        if isinstance(reply, _Stalled):
            self.server.released.wait()

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def openml_server(tmp_path, monkeypatch):
    """Point the real client at a stand-in and an empty cache. Any other host fails the test."""
    monkeypatch.setenv("OPENML_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.delenv("OPENML_SKIP_PARQUET", raising=False)
    monkeypatch.setenv("no_proxy", "*")
    import openml

    strangers, resolve = [], socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        if host != "127.0.0.1":
            strangers.append(host)
            raise OSError(f"A test may not contact {host}")
        return resolve(host, *args, **kwargs)

    server = StandIn()
    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setattr(openml.config, "server", f"{server.url}/api/v1/xml")
    monkeypatch.setattr(openml.config, "apikey", "")
    monkeypatch.setattr(openml.config, "_root_cache_directory", tmp_path / "cache")
    # The client names this folder after the host and port, with a colon that Windows refuses.
    monkeypatch.setattr(openml.config, "get_cache_directory", lambda: str(tmp_path / "cache"))
    monkeypatch.setattr(openml_client, "PAUSES", (0.01,) * len(openml_client.PAUSES))
    monkeypatch.setattr(openml_sets, "_catalogues", {})
    yield server
    server.released.set()
    # A call that outlived its deadline must end before the client's own address is restored.
    for thread in threading.enumerate():
        if thread.name == "openml":
            thread.join()
    server.stop()
    assert not strangers
