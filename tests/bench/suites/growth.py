"""Ten times the facts, with the same dimensions."""

from bench.problem import Problem
from bench.report import Figure, Row
from bench.run import Run
from bench.suites import retail

FACTS = 3_000_000
# Allocators round, so "the same memory" leaves this much room.
SAME = 1.1


def measure(run: Run) -> None:
    few = run.scaled(FACTS)
    figures: list[tuple[Figure, Figure]] = []
    for facts in (few, 10 * few):
        problem = Problem(f"retail, {facts:,} facts", retail.SOURCE, "units")
        with run.database(problem.case) as db:
            retail.generate(db, facts, run.options.scale)
            (time,) = db.medians([problem.fit()], run.options.runs)
            figures.append((time, db.peak_memory(problem.fit())))
    if len(figures) == 2:
        (few_time, few_memory), (time, memory) = figures
        run.report.add(Row(problem.case, "our time on a tenth", time, few_time, 11))
        run.report.add(Row(problem.case, "our peak memory on a tenth", memory, few_memory, SAME))
