"""A connection that spares the server from reading a large value again and again."""

import weakref
from collections.abc import Mapping

import psycopg2.extensions

from workbench.sql import Variable, constant, fill, listed


class Connection(psycopg2.extensions.connection):
    """A prepared statement holds the value. Unlike a temporary table, that takes no privilege,
    works on a standby, and outlives a rollback."""

    def __init__(self, dsn: str) -> None:
        super().__init__(dsn)
        self._residents: dict[str, weakref.ref[Variable]] = {}  # The latest of each name.
        self._prepared: dict[str, str] = {}  # Each statement's name, by its text without the value.

    def statement(self, pattern: str, parts: Mapping[str, object]) -> str:
        """Prepares it first if it has a resident variable, of which it may have one."""
        large = next((p for p in parts.values() if isinstance(p, Variable) and p.resident), None)
        if large is None:
            return fill(pattern, parts)
        if self._residents.setdefault(large.name, weakref.ref(large))() is not large:
            self.cursor().execute("DEALLOCATE ALL")
            self._residents, self._prepared = {large.name: weakref.ref(large)}, {}

        arguments: list[object] = []

        def parameter(value: object) -> str:
            if value is large:
                return "\0"  # No SQL holds this.
            arguments.append(value)
            return f"${len(arguments)}"

        shape = fill(pattern, parts, parameter)
        if shape not in self._prepared:
            name = f"statement_{len(self._prepared)}"
            self.cursor().execute(f"PREPARE {name} AS " + shape.replace("\0", constant(large)))
            self._prepared[shape] = name
        given = f"({listed(map(constant, arguments))})" if arguments else ""
        return f"EXECUTE {self._prepared[shape]}{given}"
