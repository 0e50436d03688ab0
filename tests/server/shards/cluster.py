"""A coordinator and its shards, with one table of facts both sharded and whole."""

import math
from dataclasses import dataclass
from typing import Any

from server.session import Session

COLUMNS = "id int, shop int, price numeric(8,2), units float8, tag text, sold timestamptz"
ROWS = """SELECT i, 1 + i % 55, i % 17 / 4.0, nullif(i * i % 23 + i % 55 / 7.0, 0),
    (ARRAY['a', 'B', 'c', 'D'])[1 + i / 7 % 4], timestamptz '2024-01-01 UTC' + i * interval '7 min'
    FROM generate_series(0, 3999) i"""
# Five shops of the facts are missing, and two have no facts.
SHOPS = """CREATE TABLE shops AS SELECT shop, (57 - shop) * 37 % 90 AS area,
    (ARRAY['kiosk', 'Mall', 'street'])[1 + shop % 3] AS kind FROM generate_series(6, 57) shop"""
JOIN = "SELECT units, price, tag, area, kind FROM sales JOIN shops USING (shop)"
EVERYWHERE = ['shard "shard_1"', 'shard "shard_2"', 'shard "shard_3"']


def assert_close(found: Any, expected: Any) -> None:
    if isinstance(expected, list | tuple):
        assert len(found) == len(expected)
        for one, other in zip(found, expected, strict=True):
            assert_close(one, other)
    elif isinstance(expected, float):
        assert math.isclose(found, expected, rel_tol=1e-10, abs_tol=1e-11)
    else:
        assert found == expected


@dataclass
class Cluster:
    db: Session
    shards: list[Session]
    hosts: list[str]

    def on_shards(self, statement: str) -> None:
        for shard in self.shards:
            shard.run(statement)

    def load(self) -> None:
        """`sales` has a thousand ids on each shard, and the first thousand on the coordinator."""
        self.db.run(f"""{SHOPS}; CREATE TABLE sales ({COLUMNS}) PARTITION BY RANGE (id);
            CREATE TABLE sales_0 PARTITION OF sales FOR VALUES FROM (0) TO (1000);
            INSERT INTO sales {ROWS} WHERE i < 1000""")
        for n, shard in enumerate(self.shards, 1):
            shard.run(f"""CREATE TABLE sales ({COLUMNS});
                INSERT INTO sales {ROWS} WHERE i / 1000 = {n}; ANALYZE sales""")
            self.db.run(f"""CREATE FOREIGN TABLE sales_{n} PARTITION OF sales
                FOR VALUES FROM ({n}000) TO ({n + 1}000)
                SERVER shard_{n} OPTIONS (table_name 'sales')""")

    def parts(self, source: str, db: Session | None = None) -> dict[str, tuple[str, str | None]]:
        """Who reads each part, and the note on it."""
        rows = (db or self.db).run(
            "SELECT input, read_by, note FROM ufl_qa.explain_join(%s) WHERE join_type = 'part'",
            source,
        )
        return {name: (read_by, note) for name, read_by, note in rows}

    def readers(self, source: str, db: Session | None = None) -> list[str]:
        return [by for by, _ in self.parts(source, db).values() if by != "coordinator"]

    def check(
        self, source: str, readers: list[str], options: str = "", db: Session | None = None
    ) -> None:
        """The fit is that of the rows which a plain SELECT gives, and these shards take part."""
        db = db or self.db
        db.run(f"DROP TABLE IF EXISTS pg_temp.plain; CREATE TEMP TABLE plain AS {source}")
        fit = f"""SELECT term, estimate, std_error, (ufl_qa.summary(m)).rows_used,
            (ufl_qa.summary(m)).rows_dropped
            FROM ufl_qa.fit(%s, 'units' {options}) m, ufl_qa.coefficients(m)"""
        expected = db.run(fit, "plain")
        assert len(expected) > 1
        assert_close(db.run(fit, source), expected)
        assert self.readers(source, db) == readers, self.parts(source, db)
