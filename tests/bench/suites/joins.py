"""Learned joins: their errors, their cost in planning, and the time that they save."""

import statistics
from pathlib import Path

from bench.database import DATA, Database
from bench.filters import percentile, plan_both_ways, q_errors
from bench.plans.three_ways import cpu_seconds, report_workload, time_workload
from bench.report import Figure, Row
from bench.run import Run
from bench.suites.folder import load_folder
from bench.suites.join_counts import read_workload
from server.drawn_counts import Counted

STAR_FACTS = 2_000_000
Q_ERRORS = {50: 1.05, 95: 2.5, 99: 15}
FOREIGN_KEY_INDEXES = """
    SELECT format('CREATE INDEX ON %s (%s)', conrelid::regclass,
                  substring(pg_get_constraintdef(oid) FROM '\\((.*?)\\)'))
    FROM pg_constraint WHERE contype = 'f'"""


def queries_in(script: Path) -> dict[str, str]:
    """The joins on the script's lines that begin with "-- query: "."""
    lines = script.read_text().splitlines()
    found = [line.removeprefix("-- query: ") for line in lines if line.startswith("-- query: ")]
    return {
        f"{script.stem} {number}": query
        for number, query in enumerate(found, 1)
        if " JOIN " in query or "EXISTS" in query
    }


def planning_seconds(db: Database, queries: list[str], runs: int) -> list[list[float]]:
    """For PostgreSQL's estimates and then for ours, the least time of each query."""

    def once(query: str) -> float:
        return float(db.value(f"EXPLAIN (SUMMARY, FORMAT JSON) {query}")[0]["Planning Time"]) / 1000

    times = []
    for enable in ("off", "on"):
        db.run(f"SET ufl_qa.enable = {enable}")
        times.append([min(once(query) for _ in range(1 + runs)) for query in queries])
    return times


def measure_errors(run: Run, db: Database, name: str, parts: list[Counted]) -> None:
    planned = plan_both_ways(db, [part.query.replace("COUNT(*)", "*") for part in parts])
    errors = [q_errors(each, [part.truth for part in parts]) for each in planned]
    for rank, limit in Q_ERRORS.items():
        ours, stock = (Figure(percentile(each, rank), "") for each in errors)
        case = f"{name}, q-error p{rank} of {len(parts):,} sub-plans"
        run.report.add(Row(case, "a fixed limit", ours, Figure(limit, ""), 1))
        run.report.add(Row(case, "PostgreSQL's estimates", ours, stock))


def measure_folder(run: Run, folder: Path) -> None:
    name = folder.resolve().name
    with run.database(name) as db:
        load_folder(db, folder)
        db.psql("--file", folder / "foreign_keys.sql")
        for statement in db.column(FOREIGN_KEY_INDEXES):
            db.run(statement)
        learning = Figure(cpu_seconds(db, "SELECT count(*) FROM ufl_qa.learn()")[0])
        run.report.add(Row(f"{name}, learn()", "a fixed limit", learning, Figure(10), 1))
        measure_errors(run, db, name, read_workload(folder / "workload/subplans.csv"))
        queries = [each.query for each in read_workload(folder / "workload/queries.csv")]
        stock, ours = planning_seconds(db, queries, run.options.runs)
        added = Figure(statistics.median(b - a for a, b in zip(stock, ours, strict=True)))
        run.report.add(Row(f"{name}, planning added", "a fixed limit", added, Figure(0.001), 1))
        named = {f"query {number}": query for number, query in enumerate(queries, 1)}
        report_workload(run, name, time_workload(run, db, named))


def measure_cases(run: Run, folder: Path) -> None:
    times = []
    for script in sorted(folder.glob("*.sql")):
        if queries := queries_in(script):
            with run.database(script.stem) as db:
                db.psql("--file", script)
                db.run("VACUUM ANALYZE")
                db.run("SELECT ufl_qa.learn(); SELECT ufl_qa.learn_joins(%s)", [*queries.values()])
                times += time_workload(run, db, queries)
    report_workload(run, folder.resolve().name, times)


def many_tables(count: int) -> dict[str, str]:
    """Joins of so many of the star's tables, each with a filter."""
    keys = {"customers": "customer", "products": "product", "stores": "store", "days": "day"}
    turns = [list(keys.items())[n % len(keys)] for n in range(1, count)]
    star = [
        (f"{table} t{n}", f"t{n}.id = t0.{key}_id AND t{n}.grade <> {n % 10}")
        for n, (table, key) in enumerate(turns, 1)
    ]
    links = ("id", "customer_id", "product_id", "store_id")
    chain = [
        (f"sales t{n}", f"t{n}.{links[n % 4]} = t{n - 1}.{links[n % 4]} AND t{n}.units <> {n}")
        for n in range(1, count)
    ]
    return {
        shape: f"SELECT count(*) FROM sales t0, {', '.join(table for table, _ in joins)} "
        f"WHERE {' AND '.join(condition for _, condition in joins)}"
        for shape, joins in (("star", star), ("chain", chain))
    }


def measure_star(run: Run) -> None:
    with run.database("star") as db:
        db.generate("star", facts=run.scaled(STAR_FACTS))
        db.run("SELECT ufl_qa.learn()")
        for count in (12, 20):
            queries = many_tables(count)
            times = planning_seconds(db, [*queries.values()], run.options.runs)
            for shape, stock, ours in zip(queries, *times, strict=True):
                case = f"planning a {shape} of {count} tables"
                run.report.add(Row(case, "PostgreSQL's estimates", Figure(ours), Figure(stock), 2))
        report_workload(run, "star", time_workload(run, db, queries_in(DATA / "star.sql")))


def measure(run: Run) -> None:
    if run.options.travel:
        measure_folder(run, run.options.travel)
    if run.options.cases:
        measure_cases(run, run.options.cases)
    measure_star(run)
