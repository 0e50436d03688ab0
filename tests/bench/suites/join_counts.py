"""approx_count on the joins of the Travel Stack Exchange."""

import csv
import re
from pathlib import Path

from bench.counts.comparison import LIMIT, report_coverage
from bench.database import Database, literal
from bench.report import Figure, MeasurementError, Row
from bench.run import Run
from bench.suites.folder import load_folder
from server.drawn_counts import Counted, Filters

TIME_LIMIT = Figure(10)
DRAWN = 400
# For the drawn joins, which share no filter with the workload.
COLUMNS = {
    "users": ("u.reputation", "u.views", "u.upvotes", "u.creationdate"),
    "posts": ("p.score", "p.viewcount", "p.answercount", "p.creationdate"),
    "badges": ("b.date",),
    "comments": ("c.score", "c.creationdate"),
    "votes": ("v.votetypeid", "v.creationdate"),
}
JOINS = (
    "users u JOIN badges b ON b.userid = u.id",
    "users u JOIN posts p ON p.owneruserid = u.id",
    "posts p JOIN votes v ON v.postid = p.id",
    "comments c JOIN badges b ON b.userid = c.userid",
    "comments c JOIN posts p ON p.id = c.postid JOIN users u ON u.id = c.userid",
    "posts p JOIN votes v ON v.postid = p.id JOIN comments c ON c.postid = p.id",
    "users u JOIN posts p ON p.owneruserid = u.id JOIN badges b ON b.userid = u.id",
    "votes v JOIN posts p ON p.id = v.postid JOIN users u ON u.id = p.owneruserid",
)


def read_workload(file: Path) -> list[Counted]:
    with file.open() as lines:
        return [Counted(row["sql"], int(row["true_count"])) for row in csv.DictReader(lines)]


def exactly(query: str) -> str:
    return f"SELECT approx_count({literal(query)}, max_error => 0)"


def draw_joins(db: Database, count: int, seed: int) -> list[Counted]:
    filters = {
        table: Filters(db, f"{table} {table[0]}", columns, seed)
        for table, columns in COLUMNS.items()
    }
    queries = []
    for i in range(count):
        join = JOINS[i % len(JOINS)]
        tables = re.findall(r"(\w+) \w\b(?!\.)", join)
        chosen = filters["users"].random.sample(tables, 1 + i // len(JOINS) % 2)
        queries.append(f"{join} WHERE {' AND '.join(filters[table].draw(2) for table in chosen)}")
    return [Counted(query, db.value(exactly(query))) for query in queries]


def measure(run: Run) -> None:
    folder = run.options.travel
    assert folder
    with run.database("counts of joins") as db:
        load_folder(db, folder)
        workload = read_workload(folder / "workload" / "queries.csv")
        answers = [db.timed(exactly(counted.query)) for counted in workload]
        if [rows[0][0] for _, rows in answers] != [counted.truth for counted in workload]:
            raise MeasurementError("an exact count is wrong")
        total = Figure(sum(time for time, _ in answers))
        run.report.add(Row(f"{len(workload)} joins, exact, in all", LIMIT, total, TIME_LIMIT, 1))

        db.run("SELECT ufl_qa.learn()")
        report_coverage(run, db, "sub-plans", read_workload(folder / "workload" / "subplans.csv"))
        count = run.scaled(DRAWN, least=8)
        report_coverage(run, db, "drawn joins", draw_joins(db, count, 1))
        db.run("DELETE FROM votes WHERE id % 2 = 0; UPDATE posts SET score = 0 WHERE id % 9 = 0")
        report_coverage(run, db, "drawn joins, after changes", draw_joins(db, count, 2))
