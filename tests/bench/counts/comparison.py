"""approx_count beside count(*), the EXPLAIN wrapper and TABLESAMPLE, and its intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean, median

from bench.database import Database, literal
from bench.report import Figure, Row
from bench.run import Run
from server.drawn_counts import Counted, hits_by_method

LIMIT = "a fixed limit"
MOST_MISSES = Figure(8, "%")
# Fewer answers from one method say little of its coverage.
LEAST_ANSWERS = 20
WRAPPER = """CREATE OR REPLACE FUNCTION explained_rows(query text) RETURNS float8
    LANGUAGE plpgsql AS $$ DECLARE plan jsonb;
    BEGIN EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN plan #> '{0,Plan,Plan Rows}'; END $$"""


@dataclass(frozen=True)
class Outcome:
    time: Figure  # The median.
    error: Figure  # The 95th percentile.

    @classmethod
    def of(cls, answers: Sequence[tuple[float, float]], truths: Sequence[float]) -> "Outcome":
        errors = sorted(
            abs(rows - truth) / max(truth, 1)
            for (_, rows), truth in zip(answers, truths, strict=True)
        )
        worst = errors[math.ceil(0.95 * len(errors)) - 1]
        return cls(Figure(median(time for time, _ in answers)), Figure(100 * worst, "%"))


class Contest:
    """Filters on one table, each asked once, so that none finds its own answer cached."""

    def __init__(self, run: Run, db: Database, table: str, filters: Sequence[str]) -> None:
        self.run, self.db, self.table, self.filters = run, db, table, filters
        counts = self.ask([f"SELECT count(*) FROM {table} WHERE {each}" for each in filters])
        self.truths = [rows for _, rows in counts]
        self.exact = Outcome.of(counts, self.truths)

    def ask(self, statements: Sequence[str]) -> list[tuple[float, float]]:
        self.db.run(statements[-1])  # It loads the library and the model.
        return [(time, float(rows[0][0])) for time, rows in map(self.db.timed, statements)]

    def workload(self) -> list[Counted]:
        queries = (f"SELECT * FROM {self.table} WHERE {each}" for each in self.filters)
        return [Counted(q, round(truth)) for q, truth in zip(queries, self.truths, strict=True)]

    def call(self, function: str, options: str = "") -> Outcome:
        queries = (literal(counted.query) for counted in self.workload())
        return Outcome.of(
            self.ask([f"SELECT {function}({q}{options})" for q in queries]), self.truths
        )

    def tablesample(self, error: Figure) -> tuple[float, Outcome]:
        """At the least percentage that proves as good, which a user could only guess."""
        percent = 100 / 1024
        while True:
            source = f"{self.table} TABLESAMPLE SYSTEM ({percent}) REPEATABLE (1)"
            scaled = [
                f"SELECT count(*) * {100 / percent} FROM {source} WHERE {f}" for f in self.filters
            ]
            outcome = Outcome.of(self.ask(scaled), self.truths)
            if outcome.error.value <= error.value or percent >= 100:
                return percent, outcome
            percent *= 2

    def report(self, case: str, options: str, speedup: float | None, error: float | None) -> None:
        add = self.run.report.add
        ours = self.call("approx_count", options)
        add(
            Row(
                case,
                "count(*)",
                ours.time,
                self.exact.time,
                speedup and 1 / speedup,
                f"p95 error {ours.error}",
            )
        )
        if error:
            add(Row(f"{case}, p95 error", LIMIT, ours.error, Figure(error, "%"), 1))
        self.db.run(f"{WRAPPER}; SET ufl_qa.enable = off")
        wrapper = self.call("explained_rows")
        self.db.run("RESET ufl_qa.enable")
        add(
            Row(
                case,
                "the EXPLAIN wrapper",
                ours.time,
                wrapper.time,
                None,
                f"its p95 error {wrapper.error}",
            )
        )
        percent, sampled = self.tablesample(ours.error)
        add(
            Row(
                case,
                f"TABLESAMPLE SYSTEM ({percent:.3g})",
                ours.time,
                sampled.time,
                None,
                f"its p95 error {sampled.error}",
            )
        )


def report_coverage(run: Run, db: Database, case: str, workload: Sequence[Counted]) -> None:
    for method, hits in sorted(hits_by_method(db, workload).items()):
        if not all(hits) and method == "count":
            run.report.failures.append(f"{case}: an exact count is wrong")
        if method != "count" and len(hits) >= LEAST_ANSWERS:
            misses = Figure(100 * (1 - mean(hits)), "%")
            answers = f"{len(hits)} of {len(workload)} answers"
            run.report.add(
                Row(
                    f"{case}: outside the {method}'s interval",
                    LIMIT,
                    misses,
                    MOST_MISSES,
                    1,
                    answers,
                )
            )
