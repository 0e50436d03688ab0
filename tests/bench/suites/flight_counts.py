"""approx_count on the flights of New York."""

from bench.counts.comparison import Contest, report_coverage
from bench.database import Database
from bench.run import Run
from bench.suites.folder import load_folder
from server.drawn_counts import Counted, Filters, count_filters

QUERIES = 500
COLUMNS = (
    "month",
    "day",
    "time_hour",
    "dep_time",
    "dep_delay",
    "arr_delay",
    "carrier",
    "origin",
    "dest",
    "distance",
)
CHANGES = {
    "half deleted": "DELETE FROM flights WHERE day < 16",
    "a third updated": "UPDATE flights SET dep_delay = dep_delay + 20 WHERE origin = 'LGA'",
    "an append": "INSERT INTO flights SELECT * FROM flights WHERE distance > 1000",
}


def draw(run: Run, db: Database, seed: int) -> tuple[list[str], list[Counted]]:
    filters = Filters(db, "flights", COLUMNS, seed)
    drawn = [filters.draw(5) for _ in range(run.scaled(QUERIES, least=20))]
    return drawn, count_filters(db, "flights", drawn)


def measure(run: Run) -> None:
    assert run.options.flights
    with run.database("counts of flights") as db:
        load_folder(db, run.options.flights)
        db.run("ALTER TABLE flights DROP CONSTRAINT IF EXISTS flights_pkey")
        filters, workload = draw(run, db, 1)
        report_coverage(run, db, "flights, never learned", workload)
        db.run("SELECT ufl_qa.learn('flights')")
        report_coverage(run, db, "flights, fresh", workload)
        least = db.value("SELECT count(*) FROM flights") / 100
        large = [f for f, counted in zip(filters, workload, strict=True) if counted.truth > least]
        Contest(run, db, "flights", large).report("flights, counts above 1%", "", 50, 7)
        for seed, (state, change) in enumerate(CHANGES.items(), 2):
            db.run("VACUUM ANALYZE flights")
            db.run(change)
            report_coverage(run, db, f"flights, {state}", draw(run, db, seed)[1])
