"""One request's work: a transaction that records its SQL, tells its progress and can be stopped."""

import io
import math
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psycopg2
from psycopg2.extensions import cursor as Cursor  # noqa: N812

from workbench.connection import Connection
from workbench.database import Database
from workbench.errors import CancelledError
from workbench.sql import Variable, fill, for_psql

Row = dict[str, Any]
READING = "ISOLATION LEVEL REPEATABLE READ, READ ONLY"
WRITING = "READ WRITE"
PROGRESS = """SELECT relation::text, blocks_done::float8 / nullif(blocks_total, 0) AS share
              FROM ufl_qa.progress WHERE pid = {pid}"""


def for_json(value: object) -> object:
    """JavaScript has no room for these in a JSON number."""
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value).replace("inf", "Infinity")
    return str(value) if isinstance(value, int) and abs(value) > 2**53 else value


class Job:
    def __init__(self, database: Database, mode: str = READING) -> None:
        self.database = database
        self.statements: list[str] = []  # As psql would take them.
        self._mode = mode
        self._lock = threading.Lock()
        self._connection: Connection | None = None
        self._program: subprocess.Popen[str] | None = None
        self._cancelled = False
        self._progress: Row = {}

    def perform(self, work: Callable[["Job"], Row]) -> Row:
        """Only a job that writes commits, so a source leaves nothing behind in its session."""
        started = time.perf_counter()
        self._connection = connection = self.database.begin(self._mode)
        ending = "ROLLBACK"
        try:
            connection.notices.clear()
            answer = work(self)
            self.check()
            ending = "COMMIT" if self._mode == WRITING else ending
            notices = list(dict.fromkeys(notice.strip() for notice in connection.notices))
        finally:
            self._end(connection, ending)
        seconds = time.perf_counter() - started
        return {"sql": self.statements, "notices": notices, "seconds": seconds, **answer}

    def _end(self, connection: Connection, ending: str) -> None:
        with self._lock:
            self._connection = None
        # A late cancel could hit the connection's next job.
        if (self._cancelled and ending != "COMMIT") or connection.closed:
            connection.close()
            return
        connection.cursor().execute(ending)
        self.database.give_back(connection)

    def cancel(self) -> None:
        """Called from another thread, until the job has ended."""
        with self._lock, suppress(psycopg2.Error):
            self._cancelled = True
            if self._program:
                self._program.kill()
            if self._connection:
                self._connection.cancel()

    def check(self) -> None:
        if self._cancelled:
            raise CancelledError("cancelled")

    def report(self, doing: str, share: float | None = None) -> None:
        self.check()
        self._progress = {"doing": doing, "share": share}

    def progress(self) -> Row:
        """Called from another thread."""
        with suppress(psycopg2.Error):  # The server may have no connection to spare.
            if connection := self._connection:
                pid = connection.get_backend_pid()
                asked = Job(self.database).perform(lambda job: {"all": job.rows(PROGRESS, pid=pid)})
                for call in asked["all"]:
                    if call["relation"]:
                        return {"doing": f"Reading {call['relation']}", "share": call["share"]}
        return self._progress

    def cursor(self) -> Cursor:
        self.check()
        assert self._connection
        cursor: Cursor = self._connection.cursor()
        return cursor

    def show(self, pattern: str, parts: Mapping[str, object], end: str = ";") -> tuple[str, ...]:
        """Records a statement, after those that make its variables, and returns them all."""
        needed = [s for part in parts.values() if isinstance(part, Variable) for s in part.made_by]
        needed.append(fill(pattern, parts, for_psql) + end)
        self.statements = list(dict.fromkeys([*self.statements, *needed]))
        return tuple(dict.fromkeys(needed))

    def look_up(self, pattern: str, **parts: object) -> list[Row]:
        """Runs a statement that gives no figure, and so is not shown."""
        with self.cursor() as cursor:
            assert self._connection
            cursor.execute(self._connection.statement(pattern, parts))
            if not cursor.description:
                return []
            names = [column.name for column in cursor.description]
            return [dict(zip(names, map(for_json, row), strict=True)) for row in cursor]

    def rows(self, pattern: str, **parts: object) -> list[Row]:
        self.show(pattern, parts)
        return self.look_up(pattern, **parts)

    def row(self, pattern: str, **parts: object) -> Row:
        (row,) = self.rows(pattern, **parts)
        return row

    def variable(self, pattern: str, **parts: object) -> Variable:
        """The one value of a query, under the name of its column."""
        made_by = self.show(pattern, parts, " \\gset")
        ((name, value),) = self.look_up(pattern, **parts)[0].items()
        return Variable(name, value, made_by)

    def copy_in(self, statement: str, text: str) -> None:
        self.cursor().copy_expert(statement, io.BytesIO(text.encode()))

    # The rest is what a peer needs.

    def run(self, statement: str) -> list[tuple[Any, ...]]:
        self.statements.append(statement + ";")
        with self.cursor() as cursor:
            cursor.execute(statement)
            return cursor.fetchall()

    def export(self, query: str, path: Path, timeout: float | None = None) -> None:
        self.report("Exporting the flat join")
        statement = f"COPY ({query}) TO STDOUT (FORMAT csv)"
        self.statements.append(f"{statement} \\g {path.name}")
        with path.open("wb") as file:
            self.cursor().copy_expert(statement, file)

    def output_of(
        self, command: Sequence[str | Path], env: Mapping[str, str], timeout: float | None
    ) -> str:
        self.report("Reading the export, and fitting")
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True
        ) as self._program:
            output, messages = self._program.communicate(timeout=timeout)
        if self._program.returncode != 0:
            raise subprocess.CalledProcessError(self._program.returncode, command, output, messages)
        return output
