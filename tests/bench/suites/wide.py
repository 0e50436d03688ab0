"""One wide table and no join, where only the arithmetic counts."""

from bench.peers.comparison import compare_with_peers
from bench.problem import Problem
from bench.run import Run
from workbench.peers.exported import RInMemory

ROWS = 200_000
FEATURES = 100


def measure(run: Run) -> None:
    rows = run.scaled(ROWS)
    problem = Problem(f"wide, {rows:,} rows of {FEATURES}", "SELECT * FROM readings", "output")
    with run.database(problem.case) as db:
        db.generate("wide", rows=rows, features=FEATURES)
        run.compare(db, problem, "count(*)", problem.count_tables(db), target=None)
        compare_with_peers(run, db, problem, [RInMemory()])
