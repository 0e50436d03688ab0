"""What learned estimates cost: learning, a session's first query, and look-ups."""

import re
import statistics
from contextlib import closing

from bench.database import Database, run_program
from bench.filters import around_rows, judge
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


def measure_look_up(run: Run, db: Database) -> None:
    """Beside that copy, in a session of its own: `ufl_qa.enable = off` still reads the marker."""
    keys = run.scaled(2000, 20)
    loop = """DO $$BEGIN FOR key IN 1..%s LOOP
                EXECUTE 'EXPLAIN SELECT * FROM %s WHERE id = ' || key;
              END LOOP; END$$"""
    with closing(Database(db.name)) as stock:
        stock.use_workers(0)
        added = [
            db.timed(loop % (keys, "orders"))[0] - stock.timed(loop % (keys, "plain"))[0]
            for _ in range(5 * run.options.runs)
        ]
    median = Figure(1e6 * statistics.median(added) / keys, "µs")
    run.report.add(
        Row("A key look-up, planning time added", "a fixed limit", median, Figure(2, "µs"), 1)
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
        measure_first_query(run, db, case, workload.queries())
        measure_look_up(run, db)
        db.run(f"INSERT INTO orders SELECT -id, {', '.join(COLUMNS)} FROM orders WHERE id % 10 = 0")
        measure_first_query(run, db, "Those and a tenth more", workload.queries())


def measure_pgbench(run: Run) -> None:
    """Two copies take turns at being learned, in short rounds, for the machine's speed drifts."""

    def pgbench(db: Database, schema: str, *arguments: str) -> str:
        environment = {**db.environment, "PGOPTIONS": f"-c search_path={schema}"}
        return run_program("pgbench", *arguments, env=environment)

    def latency(db: Database, schema: str) -> float:
        length = f"--transactions={run.scaled(10_000, 50)}"
        report = pgbench(db, schema, "--select-only", "--no-vacuum", length)
        return 1e6 / float(re.findall(r"tps = ([\d.]+)", report)[0])

    with run.database("pgbench") as db:
        for schema in "ab":
            db.run(f"CREATE SCHEMA {schema}")
            pgbench(db, schema, "--initialize", f"--scale={run.scaled(10, 1)}")
        rounds = []
        for learned, plain in (("a", "b"), ("b", "a")):
            db.run(f"SELECT ufl_qa.forget(); SELECT ufl_qa.learn('{learned}.pgbench_accounts')")
            rounds += [
                (latency(db, learned), latency(db, plain)) for _ in range(3 * run.options.runs)
            ]
        rounds.sort(key=lambda pair: pair[0] / pair[1])
        ours, stock = (Figure(each, "µs") for each in rounds[len(rounds) // 2])
        run.report.add(
            Row("pgbench -S, the median round", "tables that are not learned", ours, stock, 1.05)
        )


def measure(run: Run) -> None:
    measure_orders(run)
    measure_pgbench(run)
