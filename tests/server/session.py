"""One connection to the server that the PG* variables name."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import psycopg2

PATIENCE_SECONDS = 30


class Session:
    """A connection in autocommit mode, like psql. Parameters fill `%s` in the statement."""

    def __init__(self, database: str, user: str | None = None, host: str | None = None) -> None:
        self._database = database
        self._user = user
        self._host = host
        self._connect()

    def _connect(self) -> None:
        self.connection = psycopg2.connect(dbname=self._database, user=self._user, host=self._host)
        self.connection.autocommit = True

    def reconnect(self) -> None:
        """Moves to a new backend, waiting for a server that is recovering."""
        self.close()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.connection.closed:
            try:
                self._connect()
            except psycopg2.OperationalError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    def close(self) -> None:
        self.connection.close()

    def run(self, statement: str, *parameters: object) -> list[tuple[Any, ...]]:
        """Runs a statement and returns its rows, if it has any."""
        with self.connection.cursor() as cursor:
            cursor.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description is not None else []

    def column(self, query: str, *parameters: object) -> list[Any]:
        """The values of a query that returns one column."""
        return [value for (value,) in self.run(query, *parameters)]

    def value(self, query: str, *parameters: object) -> Any:
        """The value of a query that returns one row of one column."""
        (value,) = self.column(query, *parameters)
        return value

    def plan(self, query: str, *parameters: object) -> dict[str, Any]:
        """The top node of a query's plan, with keys such as "Node Type" and "Plan Rows"."""
        plan: dict[str, Any] = self.value(f"EXPLAIN (FORMAT JSON) {query}", *parameters)[0]["Plan"]
        return plan

    def kilobytes(self, field: str) -> int:
        """A figure of the backend's memory, such as "VmSize"."""
        status = Path(f"/proc/{self.connection.get_backend_pid()}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0])

    def force_parallel(self) -> None:
        """Makes a worker run every query that it safely can."""
        is_old = self.connection.server_version < 160000
        self.run(f"SET {'force_parallel_mode' if is_old else 'debug_parallel_query'} = on")

    def wait_until(self, condition: str, *parameters: object) -> None:
        """Repeats a query until it returns true."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.value(condition, *parameters):
            if time.monotonic() > deadline:
                raise TimeoutError(f"still false: {condition}")
            time.sleep(0.01)


@contextmanager
def loaded_database(admin: Session, template: str, name: str, script: str) -> Iterator[Session]:
    """A session on a database that several tests share, once the script has filled it."""
    admin.run(f"CREATE DATABASE {name} TEMPLATE {template}")
    with closing(Session(name)) as session:
        session.run(script)
        yield session
    admin.run(f"DROP DATABASE {name}")
