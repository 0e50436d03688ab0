"""Workloads of filters, and how the planner does on them with and without a model."""

import math
import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from bench.database import Database, identifier, literal
from bench.report import Figure, Row
from bench.run import Run
from server.drawn_counts import count_filters

ROWS_TO_DRAW_FROM = 2000
MOST_WORSE = Figure(1, "%")


@dataclass(frozen=True)
class Workload:
    table: str
    filters: list[str]
    truths: list[int]

    def queries(self) -> list[str]:
        return [f"SELECT * FROM {self.table} WHERE {where}" for where in self.filters]


def counted(db: Database, table: str, filters: list[str]) -> Workload:
    return Workload(table, filters, [each.truth for each in count_filters(db, table, filters)])


def some_rows(db: Database, table: str, outputs: Sequence[str]) -> list[tuple[str | None, ...]]:
    """The same ones on every run, as texts."""
    texts = ", ".join(f"({output})::text" for output in outputs)
    return db.run(f"SELECT {texts} FROM {table} t ORDER BY md5(t::text) LIMIT {ROWS_TO_DRAW_FROM}")


def around_rows(db: Database, table: str, columns: list[str], count: int) -> Workload:
    """Two to six conditions that some row meets: lists for texts, and ranges for the rest."""
    draw = random.Random(1)
    names = [identifier(column) for column in columns]
    rows = some_rows(db, table, names)
    (types,) = db.run(
        f"SELECT {', '.join(f'pg_typeof({n})::text' for n in names)} FROM {table} LIMIT 1"
    )
    ordered = [
        db.column(
            f"SELECT v FROM unnest(%s::text[]) v WHERE v IS NOT NULL ORDER BY v::{kind}",
            list(values),
        )
        for kind, values in zip(types, zip(*rows, strict=True), strict=True)
    ]

    def condition(column: int, value: str | None) -> str:
        name, values = names[column], ordered[column]
        if value is None:
            return f"{name} IS NULL"
        if types[column] == "text":
            listed = [value, *draw.choices(values, k=draw.choice((0, 0, 2)))]
            return f"{name} IN ({', '.join(map(literal, listed))})"
        place = values.index(value)
        reach = int(len(values) / 2 * draw.random() ** 2)
        lower = f"{name} >= {literal(values[max(place - reach, 0)])}"
        upper = f"{name} <= {literal(values[min(place + reach, len(values) - 1)])}"
        return draw.choice((lower, upper, f"{lower} AND {upper}", f"{lower} AND {upper}"))

    def conditions(row: tuple[str | None, ...]) -> str:
        chosen = draw.sample(range(len(names)), min(draw.randint(2, 6), len(names)))
        return " AND ".join(condition(column, row[column]) for column in chosen)

    return counted(db, table, [conditions(row) for row in draw.choices(rows, k=count)])


@dataclass(frozen=True)
class Planned:
    rows: float
    seconds: float


def plan_both_ways(db: Database, queries: list[str]) -> tuple[list[Planned], list[Planned]]:
    """With the models, and without. Each query is planned once, after one that loads the model."""
    both = []
    for enable in ("on", "off"):
        db.run(f"SET ufl_qa.enable = {enable}")
        db.plan(queries[-1])
        plans = [db.value(f"EXPLAIN (SUMMARY, FORMAT JSON) {query}")[0] for query in queries]
        both.append([Planned(p["Plan"]["Plan Rows"], p["Planning Time"] / 1000) for p in plans])
    db.run("RESET ufl_qa.enable")
    return both[0], both[1]


def q_errors(planned: list[Planned], truths: list[int]) -> list[float]:
    pairs = ((plan.rows, max(truth, 1)) for plan, truth in zip(planned, truths, strict=True))
    return [max(pair) / min(pair) for pair in pairs]


def percentile(values: list[float], rank: int) -> float:
    return sorted(values)[math.ceil(len(values) * rank / 100) - 1]


def added_seconds(ours: list[Planned], stock: list[Planned]) -> list[float]:
    return [a.seconds - b.seconds for a, b in zip(ours, stock, strict=True)]


def judge(
    run: Run,
    db: Database,
    case: str,
    workload: Workload,
    limits: dict[int, float | None],
) -> None:
    """Adds a row for the q-error at each rank, for the worse estimates, and for the time added."""
    ours, stock = plan_both_ways(db, workload.queries())
    our_errors, stock_errors = (q_errors(planned, workload.truths) for planned in (ours, stock))
    for rank, limit in limits.items():
        our, their = (Figure(percentile(errors, rank), "") for errors in (our_errors, stock_errors))
        target = None if limit is None else float(f"{limit / their.value:.3g}")
        remark = "" if limit is None else f"at most {limit:g}"
        run.report.add(Row(f"{case}, q-error p{rank}", "PostgreSQL", our, their, target, remark))
    worse = sum(a > 2 * b for a, b in zip(our_errors, stock_errors, strict=True))
    share = Figure(100 * worse / len(ours), "%")
    case_worse = f"{case}, over twice as wrong as PostgreSQL"
    run.report.add(
        Row(case_worse, "a fixed limit", share, MOST_WORSE, 1, f"{worse} of {len(ours)}")
    )
    added = added_seconds(ours, stock)
    median, tail = Figure(statistics.median(added)), Figure(percentile(added, 99))
    case_time = f"{case}, planning time added"
    run.report.add(Row(case_time, "a fixed limit", median, Figure(100e-6), 1, f"p99 {tail}"))
