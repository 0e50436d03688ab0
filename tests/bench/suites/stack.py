"""On the whole Web data: the stack's speed, and its error within 48 kB."""

import random
from statistics import mean

from bench.paper.baskets import STACKED, Baskets, Query, Settings, load_baskets, relative_error
from bench.report import Figure, MeasurementError, Row
from bench.run import Run
from bench.suites.paper import QUERIES, SETTINGS

LEARNING_LIMIT = Figure(2)
MICROSECONDS = {8: 50, 16: 500}
BUDGET = 48 << 10
# The paper's settings, with its threshold for a third of the rows scaled to all of them.
SMALL_PAPER = Settings(0.2, 80, 30)


def planning_microseconds(table: Baskets, queries: list[Query]) -> float:
    """What the model adds to planning, which includes reading the clauses."""
    times = {}
    for enable in ("off", "on"):
        table.db.run(f"SET ufl_qa.enable = {enable}")
        plans = (table.db.value(f"EXPLAIN (SUMMARY, FORMAT JSON) {q}") for q in table.sql(queries))
        times[enable] = 1000 * mean(plan[0]["Planning Time"] for plan in plans)
    return float(times["on"] - times["off"])


def measure_speed(run: Run, table: Baskets, count: int) -> None:
    for name, options in (("defaults", ""), ("the paper's settings", f", {SETTINGS['Web']}")):
        learn = f"SELECT ufl_qa.learn('{table.name}'{options})"
        (seconds,) = table.db.medians([learn], min(run.options.runs, 3))
        run.report.add(Row(f"learning, {name}", "a fixed limit", seconds, LEARNING_LIMIT, 1))
    for length, limit in MICROSECONDS.items():
        queries = table.draw(length, count, random.Random(length))
        table.tune(queries, f"length {length}", "squared")
        paper = table.detail(queries, "microseconds", f"length {length}")
        times = {
            "the paper's stack": mean(paper["stack"]),
            "its six members, each alone": sum(mean(paper[member]) for member in STACKED),
            "our stack": mean(table.detail(queries, "microseconds", "default")["stack"]),
            "planning time added": planning_microseconds(table, queries),
        }
        for name, time in times.items():
            ours, theirs = Figure(time, "µs"), Figure(limit, "µs")
            target = 1 if name.endswith("stack") else None
            run.report.add(Row(f"length {length}, {name}", "a fixed limit", ours, theirs, target))


def measure_small(run: Run, table: Baskets, count: int) -> None:
    def errors(options: str, loss: str | None) -> dict[int, Figure]:
        table.db.run("SELECT ufl_qa.forget(%s::regclass)", table.name)
        table.learn(f"budget => '{BUDGET}'{options}")
        found = {}
        for length in (12, 16):
            tuning, queries = (table.draw(length, count, random.Random(seed)) for seed in (1, 2))
            if loss:
                table.tune(tuning, f"length {length}", loss)
            shares = table.shares(queries, f"length {length}")["stack"]
            error = relative_error(shares, table.true_shares(queries))
            found[length] = Figure(round(100 * error, 9), "%")  # Less is rounding.
        if table.db.value("SELECT max(bytes) FROM ufl_qa.status") > BUDGET:
            raise MeasurementError("the model exceeds its budget")
        return found

    theirs = errors(f", {SMALL_PAPER}", "squared")
    # The last two tell apart what the weights gain and what the sharing of the budget does.
    entrants = (
        ("ours", errors("", None), 0.5),
        ("our weights only", errors(f", {SMALL_PAPER}", "q_error"), None),
        ("our budget only", errors("", "squared"), None),
    )
    for length, error in theirs.items():
        if error.value == 0:
            run.report.note(f"In 48 kB at length {length}, the paper's stack is exact.")
            continue
        for name, ours, target in entrants:
            case = f"error in 48 kB, length {length}, {name}"
            run.report.add(Row(case, "the paper's stack", ours[length], error, target))


def measure(run: Run) -> None:
    assert run.options.web
    with run.database("the whole Web data") as db:
        table = Baskets(db, "whole", load_baskets(db, run.options.web))
        measure_speed(run, table, run.scaled(QUERIES, least=10))
        measure_small(run, table, run.scaled(QUERIES, least=10))
