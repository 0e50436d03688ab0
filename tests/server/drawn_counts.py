"""Seeded queries with their true counts, and how often count_detail's interval holds them."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from server.session import Session

ROWS_TO_DRAW_FROM = 1000
FILTERS_PER_SCAN = 50


@dataclass(frozen=True)
class Counted:
    query: str
    truth: int


class Filters:
    """Draws conditions around real rows of a table, so that most of them match something."""

    def __init__(self, db: Session, table: str, columns: Sequence[str], seed: int) -> None:
        self.columns = columns
        self.random = random.Random(seed)
        rows = db.value(f"SELECT count(*) FROM {table}")
        literals = ", ".join(f"quote_literal({column})" for column in columns)
        ranking = ", ".join(f"rank() OVER (ORDER BY {column})" for column in columns)
        share = min(100, 100 * ROWS_TO_DRAW_FROM / rows)
        drawn = db.run(
            f"""SELECT ARRAY[{literals}], ARRAY[{ranking}]
                FROM {table} TABLESAMPLE BERNOULLI ({share}) REPEATABLE ({seed})"""
        )
        self.rows = [row for row, _ in drawn]
        self.ordered = [
            [value for _, value in sorted((ranks[i], row[i]) for row, ranks in drawn if row[i])]
            for i in range(len(columns))
        ]

    def clause(self, position: int, value: str | None) -> str:
        column, values = self.columns[position], self.ordered[position]
        if value is None:
            return f"{column} IS NULL"
        if len(set(values)) < len(values) / 20 and self.random.random() < 0.6:
            return f"{column} IN ({value}, {self.random.choice([value, *values[::300]])})"
        place = values.index(value)
        reach = round(len(values) * 0.5 * 30 ** -self.random.random())
        low, high = values[max(place - reach, 0)], values[min(place + reach, len(values) - 1)]
        both = f"BETWEEN {low} AND {high}"
        return f"{column} {self.random.choice([both, both, f'>= {low}', f'<= {high}'])}"

    def draw(self, most_clauses: int = 3) -> str:
        row = self.random.choice(self.rows)
        count = self.random.randint(1, min(most_clauses, len(row)))
        return " AND ".join(
            self.clause(i, row[i]) for i in self.random.sample(range(len(row)), count)
        )


def count_filters(db: Session, source: str, filters: Sequence[str]) -> list[Counted]:
    """Reads the source once for many of them."""
    truths: list[int] = []
    for start in range(0, len(filters), FILTERS_PER_SCAN):
        batch = filters[start : start + FILTERS_PER_SCAN]
        counts = ", ".join(f"count(*) FILTER (WHERE {each})" for each in batch)
        truths += db.run(f"SELECT {counts} FROM {source}")[0]
    queries = (f"SELECT * FROM {source} WHERE {each}" for each in filters)
    return list(map(Counted, queries, truths))


def count_each(db: Session, queries: Sequence[str]) -> list[Counted]:
    return [Counted(query, db.value(f"SELECT count(*) FROM ({query}) q")) for query in queries]


def hits_by_method(db: Session, workload: Sequence[Counted]) -> dict[str, list[bool]]:
    """For each answer, whether its interval holds the truth."""
    hits = defaultdict(list)
    for counted in workload:
        detail = "SELECT low, high, method FROM ufl_qa.count_detail(%s)"
        ((low, high, method),) = db.run(detail, counted.query)
        hits[method].append(low <= counted.truth <= high)
    return hits
