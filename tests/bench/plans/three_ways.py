"""Runs a workload with PostgreSQL's estimates, with ours, and with the true counts."""

import math
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.database import Database, literal
from bench.plans.query import JoinQuery
from bench.report import Figure, MeasurementError, Row
from bench.run import Run

LIBRARY = Path(__file__).parents[3] / "build" / "true_counts.so"
# Below this a query's time is mostly planning and noise.
NOTICEABLE = 0.01
# A slow query is run once.
SECONDS_FOR_REPEATS = 3


@dataclass(frozen=True)
class Times:
    name: str
    stock: float
    ours: float
    true: float


def load_true_counts(db: Database) -> None:
    db.run("LOAD 'ufl_qa'")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # The server may run as another user.
        Path(library := shutil.copy(LIBRARY, folder)).chmod(0o755)
        db.run("LOAD %s", library)


def cpu_seconds(db: Database, query: str) -> tuple[float, int]:
    """The backend's own time, which other work on the machine hardly disturbs."""
    clock = Path(f"/proc/{db.connection.get_backend_pid()}/schedstat")

    def now() -> int:
        db.run("SELECT")  # The kernel brings the figure up to date as the process goes to sleep.
        return int(clock.read_text().split()[0])

    before = now()
    count = db.value(query)
    return (now() - before) / 1e9, count


def true_counts(db: Database, query: JoinQuery) -> dict[str, int]:
    exact = "SELECT approx_count(%s, max_error => 0)"
    return {aliases: db.value(exact, part) for aliases, part in query.parts()}


def time_query(db: Database, name: str, body: str, counts: dict[str, int], runs: int) -> Times:
    known = literal("".join(f" {aliases}={rows}" for aliases, rows in counts.items()))
    ways = (
        "SET ufl_qa.enable = off; RESET true_counts.rows",
        "RESET ufl_qa.enable",
        f"SET true_counts.rows = {known}",
    )
    truth = counts[max(counts, key=len)]
    best = [math.inf] * len(ways)
    for done in range(1, runs + 1):
        for way, setting in enumerate(ways):
            db.run(setting)
            seconds, count = cpu_seconds(db, f"SELECT count(*) FROM {body}")
            if count != truth:
                raise MeasurementError(f"{name} counts {count} rows, and its parts {truth}")
            best[way] = min(best[way], seconds)
        if done * sum(best) > SECONDS_FOR_REPEATS:
            break
    if db.plan(f"SELECT 1 FROM {body}")["Plan Rows"] != max(truth, 1):
        raise MeasurementError(f"the true count of {name} did not reach the plan")
    db.run("RESET true_counts.rows")
    return Times(name, *best)


def time_workload(run: Run, db: Database, queries: dict[str, str]) -> list[Times]:
    load_true_counts(db)
    times = []
    for name, sql in queries.items():
        query = JoinQuery(sql)
        counts = true_counts(db, query)
        if max(counts[max(counts, key=len)], 1) > run.options.most_rows:
            run.report.note(f"Left out for more than --most-rows rows: {name}.")
        else:
            times.append(time_query(db, name, query.body, counts, run.options.runs))
    return times


def report_workload(run: Run, workload: str, times: list[Times]) -> None:
    def add(case: str, beside: str, ours: float, theirs: float, target: float | None) -> None:
        run.report.add(Row(f"{workload}, {case}", beside, Figure(ours), Figure(theirs), target))

    def add_query(which: str, query: Times, target: float | None = None) -> None:
        case = f"{which} ({query.name})"
        add(case, "PostgreSQL's estimates", query.ours, query.stock, target)
        add(case, "true counts", query.ours, query.true, None)

    case, ours = f"{len(times)} queries", sum(query.ours for query in times)
    add(case, "PostgreSQL's estimates", ours, sum(query.stock for query in times), None)
    add(case, "true counts", ours, sum(query.true for query in times), 1.1)
    slow = [query for query in times if max(query.ours, query.stock) > NOTICEABLE]
    slow.sort(key=lambda query: query.ours / query.stock)
    if not slow:
        return
    add_query("best", slow[0])
    our_own = [query for query in slow if query.true <= 1.5 * query.stock]
    if slow[-1] not in our_own:
        add_query("worst, slowed by true counts too", slow[-1])
    if our_own:
        add_query("worst", our_own[-1], 1.5)
