"""approx_count on a log of 30M events, before and after it is learned."""

from bench.counts.comparison import Contest, report_coverage
from bench.database import Database
from bench.run import Run
from server.drawn_counts import Filters, count_filters

ROWS = 30_000_000
QUERIES = 40
COLUMNS = ("at", "customer", "region", "kind", "amount", "status")


def large_filters(db: Database) -> list[str]:
    """Those that keep more than 1% of the table, by a sample of it."""
    filters = Filters(db, "events", COLUMNS, seed=1)
    drawn = [filters.draw() for _ in range(4 * QUERIES)]
    sample = "events TABLESAMPLE BERNOULLI (1) REPEATABLE (2)"
    whole, *parts = count_filters(db, sample, ["true", *drawn])
    return [f for f, part in zip(drawn, parts, strict=True) if part.truth > whole.truth / 100][
        :QUERIES
    ]


def compare(run: Run, db: Database, case: str) -> None:
    contest = Contest(run, db, "events", large_filters(db))
    contest.report(f"{case}, never learned, max_error 0.05", ", max_error => 0.05", 20, 5)
    db.run("SELECT ufl_qa.learn('events')")
    contest.report(f"{case}, learned", "", 2000, None)
    report_coverage(run, db, f"{case}, learned", contest.workload())


def measure(run: Run) -> None:
    rows = run.scaled(ROWS)
    with run.database(f"{rows:,} events") as db:
        db.generate("events", rows=rows)
        compare(run, db, f"{rows:,} events")
