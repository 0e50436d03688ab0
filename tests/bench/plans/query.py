"""Takes a join apart, to count each set of its tables."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from bench.report import MeasurementError

COLUMN = r"\w+\.\w+"
SUBQUERY = re.compile(r"((?:NOT )?EXISTS) \(SELECT .*?FROM (\w+) (\w+) WHERE ([^()]*)\)")
JOINED = re.compile(r"(LEFT JOIN |JOIN |, |)(\w+) (?:as )?(\w+)(?: ON (.*))?")


def conjuncts(text: str) -> list[str]:
    return [part.strip() for part in text.split(" AND ") if part.strip() not in ("", "true")]


def aliases_in(condition: str) -> set[str]:
    return set(re.findall(r"([A-Za-z]\w*)\.[A-Za-z]", re.sub("'[^']*'", "", condition)))


@dataclass(frozen=True)
class Table:
    name: str
    alias: str
    kind: str = ""  # LEFT JOIN, EXISTS or NOT EXISTS; nothing for an inner join.
    on: tuple[str, ...] = ()


class JoinQuery:
    """SELECT … FROM tables with aliases, joined by commas, JOIN or LEFT JOIN, WHERE a conjunction.

    Every column is qualified, there is no BETWEEN, and a subquery is an EXISTS on one table.
    """

    def __init__(self, sql: str) -> None:
        self.body = sql.strip().rstrip(";").split(" FROM ", 1)[1]
        source, _, where = self.body.partition(" WHERE ")
        self.tables: list[Table] = []
        self.conditions = conjuncts(SUBQUERY.sub("true", where))
        for part in re.split(r"(?=, )| (?=LEFT JOIN )|(?<!LEFT) (?=JOIN )", source):
            if not (match := JOINED.fullmatch(part)):
                raise MeasurementError(f"cannot take this query apart: {sql}")
            kind, name, alias, on = match.groups("")
            if kind == "LEFT JOIN ":
                self.tables.append(Table(name, alias, kind.strip(), tuple(conjuncts(on))))
            else:
                self.tables.append(Table(name, alias))
                self.conditions += conjuncts(on)
        for kind, name, alias, on in SUBQUERY.findall(where):
            self.tables.append(Table(name, alias, kind, tuple(conjuncts(on))))
        self._close_equalities()

    def _close_equalities(self) -> None:
        """The planner also joins columns that are equal only through a third."""
        classes: list[set[str]] = []
        for condition in list(self.conditions):
            if match := re.fullmatch(rf"({COLUMN}) *= *({COLUMN})", condition):
                self.conditions.remove(condition)
                pair = {column.lower() for column in match.groups()}
                merged = pair.union(*(same for same in classes if same & pair))
                classes = [same for same in classes if not same & pair] + [merged]
        for same in classes:
            self.conditions += [f"{a} = {b}" for a, b in itertools.combinations(sorted(same), 2)]

    def _is_connected(self, aliases: set[str]) -> bool:
        conditions = [*self.conditions, *(on for table in self.tables for on in table.on)]
        links = [named for named in map(aliases_in, conditions) if named <= aliases]
        reached = {min(aliases)}
        for _ in aliases:
            reached = reached.union(*(link for link in links if link & reached))
        return reached == aliases

    def _select(self, tables: tuple[Table, ...]) -> str | None:
        aliases = {table.alias for table in tables}
        if len(tables) == 1 and tables[0].kind:
            own = [on for on in tables[0].on if aliases_in(on) <= aliases]
            return f"SELECT FROM {tables[0].name} {tables[0].alias} WHERE {all_of(own)}"
        if not self._is_connected(aliases):
            return None
        where = [each for each in self.conditions if aliases_in(each) <= aliases]
        source = " CROSS JOIN ".join(f"{t.name} {t.alias}" for t in tables if not t.kind)
        for table in (table for table in tables if table.kind):
            if not aliases_in(all_of(table.on)) <= aliases:
                return None
            name, on = f"{table.name} {table.alias}", all_of(table.on)
            if table.kind == "LEFT JOIN":
                source += f" LEFT JOIN {name} ON {on}"
            else:
                where.append(f"{table.kind} (SELECT FROM {name} WHERE {on})")
        return f"SELECT FROM {source} WHERE {all_of(where)}"

    def parts(self) -> Iterator[tuple[str, str]]:
        """For each set of tables that the planner may join, their aliases and a query."""
        for size in range(1, len(self.tables) + 1):
            for tables in itertools.combinations(self.tables, size):
                if query := self._select(tables):
                    yield ",".join(sorted(table.alias for table in tables)), query


def all_of(conditions: list[str] | tuple[str, ...]) -> str:
    return " AND ".join(conditions) or "true"
