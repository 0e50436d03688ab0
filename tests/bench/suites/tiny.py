"""100 rows, where the cost of a call is all there is."""

from bench.database import Database
from bench.problem import Problem, features
from bench.report import Figure, Row
from bench.run import Run
from bench.suites import untidy

ROWS = 100
LIMIT = Figure(0.001)
# One run is too short to time alone.
RUNS_FACTOR = 30
STAR = f"""SELECT revenue, quantity, discount, {features(customer=2, product=2)}
  FROM orders JOIN customer USING (customer_id) JOIN product USING (product_id)"""


def hold_to_limit(run: Run, db: Database, problem: Problem) -> None:
    (ours,) = db.medians([problem.fit()], RUNS_FACTOR * run.options.runs)
    run.report.add(Row(problem.case, "a fixed limit", ours, LIMIT, target=1))


def measure(run: Run) -> None:
    with run.database(f"{ROWS} rows") as db:
        db.generate("wide", rows=ROWS, features=5)
        hold_to_limit(run, db, Problem(f"{ROWS} rows, one table", "readings", "output"))
        untidy.generate(db, ROWS, set())
        hold_to_limit(run, db, Problem(f"{ROWS} rows, three tables", STAR, "revenue"))
