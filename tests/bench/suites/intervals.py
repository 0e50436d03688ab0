"""How often the truth is outside count_detail's interval, on each rung, fresh and stale."""

from bench.counts.comparison import Outcome, report_coverage
from bench.database import Database, literal
from bench.report import Row
from bench.run import Run
from bench.suites.counts import COLUMNS
from server.drawn_counts import Counted, Filters, count_each, count_filters

ROWS = 1_500_000
QUERIES = 200
JOIN = "events JOIN (SELECT id AS customer, plan FROM customers) c USING (customer)"
# Clauses that a model judges by the values that it keeps, and not by their ranks.
EXPRESSIONS = (
    "amount > kind * {}",
    "status LIKE '%e%' AND amount % 37 < {}",
    "region + kind < {}",
    "kind > region + {} / 4",
)
KEYS = ("customer", "id", "id / 30", "date_trunc('hour', at)", "customer, kind", "amount, region")
# Groups of very unequal size. The hash stands for a number drawn evenly from 0 to 1.
EVEN = "((hashint4(id) & 1048575) + 1) / 1048576::float8"
SKEWED_KEYS = (
    *(f"({values} ^ ({EVEN}))::int" for values in (10**4, 10**5, 10**6)),
    *(f"(1 / ({EVEN}) ^ {power})::bigint" for power in (1, 2)),
    *(f"({values} * ({EVEN}) ^ 4)::int" for values in (10**4, 10**5)),
    f"CASE WHEN {EVEN} < 0.05 THEN id ELSE kind END",
    "customer, kind",
    "customer, amount",
)
CHANGES = {
    "0.1% updated": "UPDATE events SET kind = 3, amount = 0 WHERE id % 100000 < 100",
    "half deleted": "DELETE FROM events WHERE extract(day FROM at) < 16",
    "a third updated": "UPDATE events SET kind = kind + 2, status = 'new' WHERE region < 4",
    "an append": "INSERT INTO events SELECT * FROM events WHERE kind < 5",
}


def draw_rows(run: Run, db: Database, seed: int) -> list[Counted]:
    filters = Filters(db, "events", COLUMNS, seed)
    draw, count = filters.random, run.scaled(QUERIES, least=4)
    plain = [filters.draw() for _ in range(count)]
    computed = [
        f"{filters.draw(1)} AND {draw.choice(EXPRESSIONS).format(draw.randint(3, 30))}"
        for _ in range(count // 2)
    ]
    joined = [f"{filters.draw(2)} AND plan <= {1 + i % 4}" for i in range(count // 2)]
    return count_filters(db, "events", plain + computed) + count_filters(db, JOIN, joined)


def draw_groups(run: Run, db: Database, seed: int) -> list[Counted]:
    filters = Filters(db, "events", COLUMNS, seed)
    queries = [
        f"SELECT FROM events WHERE {filters.draw(1)} GROUP BY {keys} {having}"
        for _ in range(run.scaled(10, least=1))
        for keys in KEYS
        for having in ("", "HAVING max(amount) > 99")
    ]
    return count_each(db, queries)


def report_skewed_groups(run: Run, db: Database) -> None:
    queries = [
        f"SELECT DISTINCT {keys} FROM events WHERE {where}"
        for keys in SKEWED_KEYS
        for where in ("true", "region < 3", "kind > 12")
    ]
    counts = [db.timed(f"SELECT count(*) FROM ({query}) q") for query in queries]
    answers = [db.timed(f"SELECT approx_count({literal(query)})") for query in queries]
    truths = [rows[0][0] for _, rows in counts]
    ours, exact = (
        Outcome.of([(time, rows[0][0]) for time, rows in timed], truths)
        for timed in (answers, counts)
    )
    case = "skewed groups"
    run.report.add(Row(case, "count(*)", ours.time, exact.time, None, f"p95 error {ours.error}"))
    report_coverage(run, db, case, list(map(Counted, queries, truths)))


def measure(run: Run) -> None:
    with run.database("intervals") as db:
        db.generate("events", rows=run.scaled(ROWS))
        db.run("ALTER TABLE events ADD FOREIGN KEY (customer) REFERENCES customers")
        db.run("SET work_mem = '256MB'")
        report_coverage(run, db, "never learned", draw_rows(run, db, 1))
        report_coverage(run, db, "groups, never learned", draw_groups(run, db, 1))
        report_skewed_groups(run, db)
        db.run("SELECT ufl_qa.learn()")
        report_coverage(run, db, "fresh", draw_rows(run, db, 2))
        for seed, (state, change) in enumerate(CHANGES.items(), 3):
            db.run("VACUUM ANALYZE events")
            db.run(change)
            report_coverage(run, db, state, draw_rows(run, db, seed))
        report_coverage(run, db, "groups, after all that", draw_groups(run, db, 2))
