"""The connections, and the values that outlive a request."""

import secrets
import threading
from collections import OrderedDict
from contextlib import suppress
from typing import TypeVar

import psycopg2

from workbench.connection import Connection
from workbench.errors import RefusalError

T = TypeVar("T")
MOST_IDLE = 3
MOST_KEPT_BYTES = 256 << 20
# Floats lose no bit, and dates in kept rows read back as they were written.
SETTINGS = "SET extra_float_digits = 3; SET DateStyle = ISO"


class Database:
    """All connections are made from one connection string, so all have one role."""

    def __init__(self, conninfo: str) -> None:
        self._conninfo = conninfo
        self._lock = threading.Lock()
        self._idle: list[Connection] = []
        self._kept: OrderedDict[str, tuple[object, int]] = OrderedDict()

    def begin(self, mode: str) -> Connection:
        """A connection in a new transaction."""
        while connection := self._take_idle():
            with suppress(psycopg2.OperationalError):  # The server has ended it meanwhile.
                connection.cursor().execute(f"BEGIN {mode}")
                return connection
        connection = psycopg2.connect(
            self._conninfo,
            connection_factory=Connection,
            client_encoding="UTF8",
            fallback_application_name="ufl_qa-workbench",
        )
        connection.autocommit = True
        connection.cursor().execute(SETTINGS)
        connection.cursor().execute(f"BEGIN {mode}")
        return connection

    def _take_idle(self) -> Connection | None:
        with self._lock:
            return self._idle.pop() if self._idle else None

    def give_back(self, connection: Connection) -> None:
        with self._lock:
            if len(self._idle) < MOST_IDLE:
                self._idle.append(connection)
                return
        connection.close()

    def keep(self, value: object, size: int) -> str:
        """Returns the key by which the page names it. The least recently used make room."""
        key = secrets.token_hex(8)
        with self._lock:
            total = size + sum(size for _, size in self._kept.values())
            # A matrix, its sample and a model stay, however large.
            while total > MOST_KEPT_BYTES and len(self._kept) > 3:
                total -= self._kept.popitem(last=False)[1][1]
            self._kept[key] = (value, size)
        return key

    def kept(self, key: str, kind: type[T]) -> T:
        with self._lock:
            value, _ = self._kept.get(key, (None, 0))
            if not isinstance(value, kind):
                raise RefusalError("this result is no longer held", "Run the query on Data again.")
            self._kept.move_to_end(key)
        return value
