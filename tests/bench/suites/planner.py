"""What learned estimates cost: learning, a session's first query, and look-ups."""

import re
import statistics
from contextlib import closing

from bench.database import Database, run_program
from bench.filters import added_seconds, around_rows, judge, plan_both_ways
from bench.report import Figure, Row
from bench.run import Run

COLUMNS = ["shop", "region", "product", "price", "sold_on", "shipped_on"]
SESSIONS = 200


def measure_learning(run: Run, db: Database, case: str, table: str) -> None:
    runs = min(run.options.runs, 3)
    (analyzing,) = db.medians([f"ANALYZE {table}"], runs)
    (learning,) = db.medians([f"SELECT ufl_qa.learn('{table}')"], runs)
    db.run("VACUUM ufl_qa.store")
    run.report.add(Row(f"{case}, learning", "stock ANALYZE", learning, analyzing, 15))


def measure_first_query(run: Run, db: Database, case: str, queries: list[str]) -> None:
    """Beside a copy of the table that is not learned, so that the library is not even loaded."""
    table = queries[0].split()[3]
    db.run(f"DROP TABLE IF EXISTS plain; CREATE TABLE plain (LIKE {table} INCLUDING INDEXES)")
    db.run(f"INSERT INTO plain TABLE {table}; ANALYZE plain")

    def first(query: str) -> float:
        with closing(Database(db.name)) as session:
            return session.timed(f"EXPLAIN {query}")[0]

    added = [
        first(q) - first(q.replace(table, "plain", 1)) for q in queries[: run.scaled(SESSIONS, 3)]
    ]
    median = Figure(statistics.median(added))
    run.report.add(
        Row(f"{case}, added to a session's first query", "a fixed limit", median, Figure(2e-3), 1)
    )


def measure_orders(run: Run) -> None:
    with run.database("Orders") as db:
        rows = run.scaled(300_000)
        case = f"{rows:,} orders"
        db.generate("orders", rows=rows)
        db.run("ALTER TABLE orders ADD PRIMARY KEY (id)")
        workload = around_rows(db, "orders", COLUMNS, run.scaled(1000, least=20))
        measure_learning(run, db, case, "orders")
        judge(run, db, case, workload, {50: None, 95: None, 99: None})
        look_ups = [f"SELECT * FROM orders WHERE id = {key}" for key in range(run.scaled(5000, 20))]
        added = Figure(1e6 * statistics.median(added_seconds(*plan_both_ways(db, look_ups))), "µs")
        run.report.add(
            Row("A key look-up, planning time added", "a fixed limit", added, Figure(2, "µs"), 1)
        )
        measure_first_query(run, db, case, workload.queries())
        db.run(f"INSERT INTO orders SELECT -id, {', '.join(COLUMNS)} FROM orders WHERE id % 10 = 0")
        measure_first_query(run, db, "Those and a tenth more", workload.queries())


def measure_pgbench(run: Run) -> None:
    def latency(db: Database) -> float:
        command = (
            "pgbench",
            "--select-only",
            "--no-vacuum",
            f"--transactions={run.scaled(20_000, 50)}",
        )
        report = run_program(*command, env=db.environment)
        return 1 / float(re.findall(r"tps = ([\d.]+)", report)[0])

    with run.database("pgbench") as db:
        run_program("pgbench", "--initialize", f"--scale={run.scaled(10, 1)}", env=db.environment)
        rounds = []
        for _ in range(run.options.runs):
            db.run("SELECT ufl_qa.learn('pgbench_accounts')")
            learned = latency(db)
            db.run("SELECT ufl_qa.forget()")
            rounds.append((learned, latency(db)))
        ours, stock = (
            Figure(1e6 * statistics.median(each), "µs") for each in zip(*rounds, strict=True)
        )
        run.report.add(
            Row("pgbench -S, a transaction", "tables that are not learned", ours, stock, 1.05)
        )


def measure(run: Run) -> None:
    measure_orders(run)
    measure_pgbench(run)
