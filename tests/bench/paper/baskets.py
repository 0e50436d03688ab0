"""Sparse binary data, the paper's queries on it, and the members' answers to them."""

import random
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.database import Database
from bench.report import MeasurementError
from bench.suites.folder import load_folder

Numbers = NDArray[np.float64]
# Items, each with whether it must be present.
Query = dict[int, bool]

STACKED = ("independence", "chow_liu", "mixture", "inclusion_exclusion", "bayes_net", "sample")
MEMBERS = (*STACKED, "max_entropy")


@dataclass(frozen=True)
class Settings:
    sample_fraction: float
    clusters: int
    min_support: int

    def __str__(self) -> str:
        return ", ".join(f"{name} => {value}" for name, value in vars(self).items())


def load_baskets(db: Database, folder: Path) -> list[list[int]]:
    """The rows of the largest table that has a column of integer arrays."""
    load_folder(db, folder)
    found = db.run(
        """SELECT attrelid::regclass::text, quote_ident(attname)
           FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
           WHERE atttypid = 'int[]'::regtype AND relnamespace = 'public'::regnamespace
           ORDER BY reltuples DESC, attnum LIMIT 1"""
    )
    if not found:
        raise MeasurementError(f"{folder} has no column of type integer[]")
    table, column = found[0]
    return db.column(f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL")


class Baskets:
    """A table with the one column `items`, and its true counts."""

    def __init__(self, db: Database, name: str, rows: list[list[int]]) -> None:
        self.db, self.name, self.rows = db, name, len(rows)
        db.run(f"DROP TABLE IF EXISTS {name}")
        texts = ["{" + ",".join(map(str, row)) + "}" for row in rows]
        db.run(f"CREATE TABLE {name} AS SELECT unnest(%s)::int[] AS items", texts)
        db.run(f"ANALYZE {name}")
        bitmaps: dict[int, bytearray] = defaultdict(lambda: bytearray(len(rows) // 8 + 1))
        for position, row in enumerate(rows):
            for item in row:
                bitmaps[item][position // 8] |= 1 << position % 8
        self.holders = {item: int.from_bytes(bits, "little") for item, bits in bitmaps.items()}
        self.counts = {item: bits.bit_count() for item, bits in sorted(self.holders.items())}

    def draw(self, length: int, count: int, draw: random.Random) -> list[Query]:
        """Section 4.2: items in proportion to their frequency, each present as often as it is."""
        if length > len(self.counts):
            raise MeasurementError(f"the data have fewer than {length} items")
        items, totals = list(self.counts), list(accumulate(self.counts.values()))
        queries: list[Query] = [{} for _ in range(count)]
        for query in queries:
            while len(query) < length:
                (item,) = draw.choices(items, cum_weights=totals)
                query.setdefault(item, draw.random() < self.counts[item] / self.rows)
        return queries

    def true_shares(self, queries: list[Query]) -> Numbers:
        def count(query: Query) -> int:
            wanted, unwanted = (1 << self.rows) - 1, 0
            for item, present in query.items():
                if present:
                    wanted &= self.holders.get(item, 0)
                else:
                    unwanted |= self.holders.get(item, 0)
            return (wanted & ~unwanted).bit_count()

        return np.array([count(query) for query in queries]) / self.rows

    def sql(self, queries: list[Query]) -> list[str]:
        def clause(item: int, present: bool) -> str:
            return f"{'' if present else 'NOT '}items @> '{{{item}}}'"

        filters = (" AND ".join(map(clause, query, query.values())) for query in queries)
        return [f"SELECT * FROM {self.name} WHERE {each}" for each in filters]

    def learn(self, options: object = "budget => '2MB'") -> int:
        """Returns the model's bytes."""
        return int(self.db.value(f"SELECT bytes FROM ufl_qa.learn('{self.name}', {options})"))

    def tune(
        self, queries: list[Query], workload: str, loss: str, future: str | None = None
    ) -> None:
        self.db.run("SELECT ufl_qa.tune(%s, %s, %s, %s)", self.sql(queries), workload, loss, future)

    def detail(self, queries: list[Query], column: str, workload: str) -> dict[str, Numbers]:
        """A column of ufl_qa.estimate_detail, for each member and the stack; NULL is NaN."""
        self.db.run("SET ufl_qa.workload = %s", workload)
        rows = self.db.run(
            f"""SELECT member, array_agg({column} ORDER BY place)
                FROM unnest(%s) WITH ORDINALITY q (query, place), ufl_qa.estimate_detail(query)
                GROUP BY member""",
            self.sql(queries),
        )
        return {member: np.array(values, dtype=float) for member, values in rows}

    def shares(self, queries: list[Query], workload: str = "default") -> dict[str, Numbers]:
        return self.detail(queries, f"estimate / {self.rows}", workload)


def relative_error(shares: Numbers, truth: Numbers) -> float:
    """Equation 2.1."""
    return float(np.abs(shares - truth).sum() / truth.sum())


def q_error(shares: Numbers, truth: Numbers, rows: int) -> float:
    """The geometric mean, with less than one row counting as one."""
    logs = np.log(np.maximum(shares, 1 / rows) / np.maximum(truth, 1 / rows))
    return float(np.exp(np.abs(logs).mean()))
