"""A regression to time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bench.database import Database
from workbench.sql import identifier, literal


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


def column_types(db: Database, source: str) -> dict[str, str]:
    with db.connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM ({source}\n) source LIMIT 0")
        columns = cursor.description
    return {
        column.name: db.value("SELECT typname FROM pg_type WHERE oid = %s", column.type_code)
        for column in columns
    }
