"""Real databases for the exported queries. Each has ``load`` and ``run``."""

import io
import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import pandas as pd
import pg8000.dbapi
import pytest

from evinam_core.export.sql.syntax import quoted


class Engine:
    def __init__(self, connection):
        self.connection = connection

    def execute(self, statement):
        cursor = self.connection.cursor()
        cursor.execute(statement)
        return cursor

    def run(self, query):
        cursor = self.execute(query)
        names = [column[0] for column in cursor.description]
        return pd.DataFrame([tuple(row) for row in cursor.fetchall()], columns=names)

    def score(self, model, rows, table="rows", **options):
        self.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
        self.load(rows, table)
        return self.run(model.to_sql(table, self.dialect, **options))


class SQLite(Engine):
    dialect = "sqlite"

    def load(self, rows, table):
        rows.to_sql(table, self.connection, index=False)


class DuckDB(Engine):
    dialect = "duckdb"

    def execute(self, statement):
        return self.connection.execute(statement)

    def load(self, rows, table):
        self.connection.register("frame", rows)
        self.execute(f"CREATE TABLE {quoted(table)} AS SELECT * FROM frame")


class PostgreSQL(Engine):
    dialect = "postgresql"

    def load(self, rows, table):
        types = {"b": "BOOLEAN", "i": "INTEGER", "f": "DOUBLE PRECISION", "M": "TIMESTAMP"}
        columns = ", ".join(
            f"{quoted(name)} {types.get(dtype.kind, 'TEXT')}{'TZ' * hasattr(dtype, 'tz')}"
            for name, dtype in rows.dtypes.items()
        )
        self.execute(f"CREATE TABLE {quoted(table)} ({columns})")
        text = io.BytesIO(rows.to_csv(index=False, header=False, na_rep="NULL").encode())
        copy = f"COPY {quoted(table)} FROM STDIN (FORMAT csv, NULL 'NULL')"
        self.connection.cursor().execute(copy, stream=text)


@contextmanager
def started(dialect):
    if dialect == "sqlite":
        with closing(sqlite3.connect(":memory:")) as connection:
            yield SQLite(connection)
    elif dialect == "duckdb":
        settings = {"threads": 2, "autoinstall_known_extensions": False}
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET TimeZone = 'Asia/Tokyo'")
            yield DuckDB(connection)
    else:
        with _postgresql_server() as port:
            connection = pg8000.dbapi.connect("postgres", host="127.0.0.1", port=port)
            with closing(connection):
                connection.autocommit = True
                yield PostgreSQL(connection)


@contextmanager
def _postgresql_server():
    """A server of the test's own, on loopback. No answer may depend on its time zone."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")) or [shutil.which("pg_ctl")]
    if found[-1] is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed.")
    # It refuses to run as root.
    user = "postgres" if os.name == "posix" and os.geteuid() == 0 else None
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*words):
            command = [found[-1], "--silent", "-D", f"{folder}/data", *words]
            subprocess.run(command, check=True, user=user, cwd=folder, timeout=120)

        control("initdb", "-o", "-U postgres -A trust -E UTF8 --no-locale --no-sync")
        options = f"-h 127.0.0.1 -p {port} -k {folder} -F -c jit=off -c TimeZone=Asia/Tokyo"
        control("start", "-l", f"{folder}/log", "-o", options)
        try:
            yield port
        finally:
            control("stop", "-m", "immediate")
