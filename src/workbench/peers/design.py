"""A regression spelled out for the peers: a label and plain numbers, over the flat join."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from workbench.sql import identifier, literal

INTERCEPT = "(intercept)"
FLOATS = {"float4", "float8", "numeric"}
# Each reads the same in PostgreSQL and in DuckDB. Any other type is categorical.
AS_NUMBER = {
    **dict.fromkeys([*FLOATS, "int2", "int4", "int8"], "{}"),
    **dict.fromkeys(["timestamp", "timestamptz", "time", "interval"], "extract(epoch FROM {})"),
    "bool": "{}::int",
    "money": "{}::numeric",
    "date": "({} - DATE '1970-01-01')",
}


class MeasurementError(Exception):
    """A figure that could not be taken, or an answer that is wrong."""


class Host(Protocol):
    """Where a peer works. Past a timeout, its methods raise subprocess.TimeoutExpired."""

    def run(self, statement: str) -> list[tuple[Any, ...]]: ...

    def export(self, query: str, path: Path, timeout: float | None = None) -> None: ...

    def output_of(
        self, command: Sequence[str | Path], env: Mapping[str, str], timeout: float | None
    ) -> str: ...


@dataclass(frozen=True)
class Design:
    """The query `rows` returns the label as y, and each of `terms` as x1, x2 and so on."""

    terms: list[str]
    rows: str

    @property
    def columns(self) -> list[str]:
        return [f"x{number + 1}" for number in range(len(self.terms))]


def complete_rows(source: str, types: dict[str, str]) -> str:
    """The FROM and WHERE clauses for the rows without a NULL or a NaN."""
    conditions = [
        identifier(name) + (" <> 'NaN'" if type_name in FLOATS else " IS NOT NULL")
        for name, type_name in types.items()
    ]
    return f"FROM ({source}\n) source WHERE {' AND '.join(conditions)}"


def terms_of(db: Host, name: str, type_name: str, rows: str) -> dict[str, str]:
    column = identifier(name)
    if type_name in AS_NUMBER:
        return {name: AS_NUMBER[type_name].format(column)}
    levels = db.run(
        f"SELECT level::text FROM (SELECT DISTINCT {column} {rows}) l(level) ORDER BY l.level"
    )
    return {f"{name}={level}": f"({column} = {literal(level)})::int" for (level,) in levels[1:]}


def spell_out(
    db: Host, source: str, label: str, types: dict[str, str], ours: dict[str, bool]
) -> Design:
    """Finds the terms without ufl_qa's help. `ours` says of each of our terms whether we kept it.

    The peers get only those that we kept, since each treats collinear terms in its own way.
    """
    if label not in types:
        raise MeasurementError(f"the source has no column named exactly {label}")
    rows = complete_rows(source, types)
    terms = {
        term: expression
        for name, type_name in types.items()
        for term, expression in terms_of(db, name, type_name, rows).items()
    }
    y = terms.pop(label)
    if differing := {INTERCEPT, *terms} ^ set(ours):
        raise MeasurementError(f"ufl_qa's terms differ from the source's in {sorted(differing)}")
    kept = [term for term in terms if ours[term]]
    outputs = [f"({terms[term]})::float8 AS x{number + 1}" for number, term in enumerate(kept)]
    return Design(kept, f"SELECT {', '.join([f'({y})::float8 AS y', *outputs])} {rows}")
