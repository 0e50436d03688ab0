"""Learned estimates on a large table, and on many partitions."""

from bench.report import Figure, Row
from bench.run import Run
from bench.suites.planner import COLUMNS, measure_learning

CACHE_MB = 16


def measure_memory(run: Run) -> None:
    with run.database("Partitions") as db:
        count = run.scaled(1000, least=4)
        db.generate("orders", rows=count * 2000)
        db.run("ALTER TABLE orders RENAME TO whole")
        db.run("CREATE TABLE orders (LIKE whole) PARTITION BY HASH (id)")
        for part in range(count):
            bounds = f"WITH (MODULUS {count}, REMAINDER {part})"
            db.run(f"CREATE TABLE orders_{part} PARTITION OF orders FOR VALUES {bounds}")
        db.run("INSERT INTO orders TABLE whole; DROP TABLE whole; ANALYZE orders")
        db.run("CALL ufl_qa.learn_all()")
        stored = db.value("SELECT sum(bytes) FROM ufl_qa.status") / 2**20
        where = " AND ".join(f"{column} IS NOT NULL" for column in COLUMNS)
        plans = "; ".join(
            f"EXPLAIN SELECT * FROM orders_{part} WHERE {where}" for part in range(count)
        )
        ours, stock = (
            db.peak_memory(
                f"SET ufl_qa.cache_size = '{CACHE_MB}MB'; SET ufl_qa.enable = {enable}; {plans}"
            )
            for enable in ("on", "off")
        )
        added, limit = Figure(ours.value - stock.value, "MB"), Figure(CACHE_MB, "MB")
        case = f"{count:,} learned partitions, memory added"
        run.report.add(Row(case, "ufl_qa.cache_size", added, limit, 1, f"{stored:.0f} MB stored"))


def measure(run: Run) -> None:
    with run.database("Many orders") as db:
        rows = run.scaled(30_000_000)
        db.generate("orders", rows=rows)
        measure_learning(run, db, f"{rows:,} orders", "orders")
    measure_memory(run)
