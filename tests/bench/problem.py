"""A regression to time, and the same one spelled out for the peers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bench.database import Database, identifier, literal
from bench.report import MeasurementError

INTERCEPT = "(intercept)"
FLOATS = {"float4", "float8", "numeric"}
# Each reads the same in PostgreSQL and in DuckDB. Any other type is categorical.
AS_NUMBER = {
    **dict.fromkeys([*FLOATS, "int2", "int4", "int8"], "{}"),
    **dict.fromkeys(["timestamp", "timestamptz", "interval"], "extract(epoch FROM {})"),
    "bool": "{}::int",
    "money": "{}::numeric",
    "date": "({} - DATE '1970-01-01')",
}


def features(**counts: int) -> str:
    """A select list of the generators' columns: `features(item=2)` is "item_1, item_2"."""
    return ", ".join(f"{name}_{n + 1}" for name, count in counts.items() for n in range(count))


@dataclass(frozen=True)
class Problem:
    """A fit of `label` on all other columns of the SELECT `source`."""

    case: str
    source: str
    label: str

    def fit(self) -> str:
        arguments = f"{literal(self.source)}, {literal(self.label)}"
        return f"SELECT term, estimate, std_error FROM fit_regression({arguments})"

    def count_tables(self, db: Database) -> str:
        """A query that counts the rows of each table that the source reads."""
        tables = dict.fromkeys(tables_in(db.plan(self.source)))
        return "SELECT " + ", ".join(f"(SELECT count(*) FROM {table})" for table in tables)


def tables_in(plan: dict[str, Any]) -> Iterator[str]:
    if "Relation Name" in plan:
        yield identifier(plan["Relation Name"])
    for child in plan.get("Plans", []):
        yield from tables_in(child)


@dataclass(frozen=True)
class Design:
    """The query `rows` returns the label as y, and each of `terms` as x1, x2 and so on."""

    terms: list[str]
    rows: str

    @property
    def columns(self) -> list[str]:
        return [f"x{number + 1}" for number in range(len(self.terms))]


def column_types(db: Database, source: str) -> dict[str, str]:
    with db.connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM ({source}\n) source LIMIT 0")
        columns = cursor.description
    return {
        column.name: db.value("SELECT typname FROM pg_type WHERE oid = %s", column.type_code)
        for column in columns
    }


def complete_rows(source: str, types: dict[str, str]) -> str:
    """The FROM and WHERE clauses for the rows without a NULL or a NaN."""
    conditions = [
        identifier(name) + (" <> 'NaN'" if type_name in FLOATS else " IS NOT NULL")
        for name, type_name in types.items()
    ]
    return f"FROM ({source}\n) source WHERE {' AND '.join(conditions)}"


def terms_of(db: Database, name: str, type_name: str, rows: str) -> dict[str, str]:
    column = identifier(name)
    if type_name in AS_NUMBER:
        return {name: AS_NUMBER[type_name].format(column)}
    levels = db.column(
        f"SELECT level::text FROM (SELECT DISTINCT {column} {rows}) l(level) ORDER BY l.level"
    )
    return {f"{name}={level}": f"({column} = {literal(level)})::int" for level in levels[1:]}


def spell_out(db: Database, problem: Problem, ours: dict[str, bool]) -> Design:
    """Finds the terms without ufl_qa's help. `ours` says of each of our terms whether we kept it.

    The peers get only those that we kept, since each treats collinear terms in its own way.
    """
    types = column_types(db, problem.source)
    if problem.label not in types:
        raise MeasurementError(f"the source has no column named exactly {problem.label}")
    rows = complete_rows(problem.source, types)
    terms = {
        term: expression
        for name, type_name in types.items()
        for term, expression in terms_of(db, name, type_name, rows).items()
    }
    label = terms.pop(problem.label)
    if differing := {INTERCEPT, *terms} ^ set(ours):
        raise MeasurementError(f"ufl_qa's terms differ from the source's in {sorted(differing)}")
    kept = [term for term in terms if ours[term]]
    outputs = [f"({terms[term]})::float8 AS x{number + 1}" for number, term in enumerate(kept)]
    return Design(kept, f"SELECT {', '.join([f'({label})::float8 AS y', *outputs])} {rows}")
