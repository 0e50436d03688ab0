"""Every public function on a small input, a large one and ten times that, beside a yardstick."""

import re
import statistics
from pathlib import Path

from bench.database import Database
from bench.functions.calls import SERIES, Call, Series
from bench.report import Figure, MeasurementError, markdown_table, three_digits
from bench.run import Run
from bench.suites.limits import cpu_seconds

REFERENCE = Path(__file__).parents[3] / "docs" / "reference.md"
# A statement is not repeated once it has taken so long.
ENOUGH_SECONDS = 0.3

Times = list[tuple[float, float]]  # Of each call, and of its yardstick.


def uncalled(reference: str) -> set[str]:
    """The functions, views and operators of the reference that no call stands for."""
    calls = reference.partition("## Settings")[0]
    public = re.findall(r"`(?:CALL )?(?:ufl_qa\.)?(\w+)\(", calls)
    public += re.findall(r"`([-+])`", calls)
    for cell in re.findall(r"(?m)^\|([^|]*)", calls):
        public += re.findall(r"`ufl_qa\.(\w+)`", cell)
    names = " ".join(call.name for series in SERIES for call in series.calls)
    return set(public) - set(re.findall(r"`([-+\w]+)", names))


def cpu_time(db: Database, statement: str, runs: int, before: str = "") -> float:
    pid = db.connection.get_backend_pid()
    # The server may write here, and the folder goes with it.
    statement = statement.replace("{file}", f"{db.value('SHOW data_directory')}/copied")
    times: list[float] = []
    first = cpu_seconds(pid)
    while len(times) < runs and cpu_seconds(pid) - first < ENOUGH_SECONDS:
        if before:
            db.run(before)
        began = cpu_seconds(pid)
        db.run(statement)
        times.append(cpu_seconds(pid) - began)
    return max(statistics.median_low(times), 1e-6)


def time_calls(db: Database, calls: list[Call], runs: int) -> Times:
    plain = {sql: cpu_time(db, sql, runs) for _, sql in dict.fromkeys(c.yardstick for c in calls)}
    return [(cpu_time(db, c.statement, runs, c.before), plain[c.yardstick[1]]) for c in calls]


def table(series: Series, sizes: list[int], times: list[Times]) -> str:
    headings = [f"{size:,} {series.unit}" for size in sizes]
    lines = [("Call", "Beside", *headings, "Ratio", "Growth")]
    for call, small, large, tenfold in zip(series.calls, *times, strict=True):
        figures = (str(Figure(ours)) for ours, _ in (small, large, tenfold))
        growth = "{:.1f} ({:.1f})".format(*(a / b for a, b in zip(tenfold, large, strict=True)))
        ratio = three_digits(tenfold[0] / tenfold[1])
        lines.append((call.name, call.yardstick[0], *figures, ratio, growth))
    return "\n" + markdown_table(lines)


def measure(run: Run) -> None:
    if missing := uncalled(REFERENCE.read_text()):
        raise MeasurementError(f"no call of {', '.join(sorted(missing))}")
    for series in SERIES:
        large = run.scaled(series.large, 0)
        sizes = [max(size, series.small) for size in (0, large, 10 * large)]
        times: dict[int, Times] = {}
        for size in dict.fromkeys(sizes):
            with run.database(f"{size:,} {series.unit}") as db:
                db.generate(f"freight/{series.script}", size=size)
                times[size] = time_calls(db, series.calls, run.options.runs)
        if len(times) == len(set(sizes)):
            run.report.note(table(series, sizes, [times[size] for size in sizes]))
    run.report.note(
        "\nThose are the backend's CPU time, and a slow call runs once. The ratio is to the "
        "yardstick at the last size. Growth is from the second size to the last, with the "
        "yardstick's in brackets. Ten times the terms make a matrix a hundred times as large."
    )
