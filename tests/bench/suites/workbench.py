"""From a change on the workbench's Models screen to the frame that shows its answer."""

import statistics
import tempfile
from contextlib import closing
from pathlib import Path

from bench.database import Database
from bench.problem import Problem
from bench.report import Figure, MeasurementError, Row
from bench.run import Run
from bench.suites import retail
from server.scripts import SCRIPTS
from server.workbench.browser import Browser
from server.workbench.served import COMMAND, serve

LIMIT = Figure(0.1)
FACTS = 100_000  # A change reads no table, so only the number of terms counts.
DEMO = "sales NATURAL JOIN products NATURAL JOIN stores NATURAL JOIN weather"
SUBSETS, STEPWISE = "Every subset of the maybes", "Stepwise, both ways"
RUNS_FACTOR = 3
# A timer set in a frame's callback fires once that frame is laid out and painted.
TIME_CLICK = """
    const [target, done] = arguments;
    const started = performance.now();
    const stop = () => done((performance.now() - started) / 1000);
    const watcher = new MutationObserver(() => {
      if (document.querySelector('.card[aria-busy="true"]')) return;
      watcher.disconnect();
      requestAnimationFrame(() => setTimeout(stop));
    });
    watcher.observe(document.body, { subtree: true, attributeFilter: ["aria-busy"] });
    target.click();"""


def time_changes(run: Run, page: Browser, case: str) -> None:
    """Takes the last feature out and puts it back, over and over."""
    seconds = []
    for mark in ("out", "maybe") * (RUNS_FACTOR * run.options.runs // 2 + 1):
        target = page.all(f"//label[@data-value='{mark}']")[-1]
        seconds.append(page.driver.execute_async_script(TIME_CLICK, target))
        page.settle()
    if page.all("//*[@role='alert']"):
        raise MeasurementError(page.error(""))
    slowest = f"the slowest of {len(seconds)} took {Figure(max(seconds))}"
    median = Figure(statistics.median(seconds))
    run.report.add(Row(case, "a fixed limit", median, LIMIT, target=1, answers=slowest))


def explore(run: Run, db: Database, problem: Problem, searches: list[str]) -> None:
    with (
        tempfile.TemporaryDirectory(prefix="ufl_qa_bench.") as folder,
        serve(COMMAND, db.name) as workbench,
        closing(Browser(Path(folder))) as page,
    ):
        page.open(workbench.address)
        page.write_query(problem.source)
        page.press("Run")
        page.go("Models")
        page.choose("Label", problem.label)
        for search in searches:
            page.choose("Search", search)
            time_changes(run, page, f"{problem.case}: {search.lower()}")
        page.choose("Kind", "Lasso")
        time_changes(run, page, f"{problem.case}: lasso")


def measure(run: Run) -> None:
    with run.database("workbench, the demo") as db:
        db.psql("--file", SCRIPTS / "tour" / "retail.sql")
        explore(run, db, Problem("9 features", DEMO, "units"), [SUBSETS, STEPWISE])
    with run.database("workbench, retail") as db:
        retail.generate(db, run.scaled(FACTS), run.scaled(FACTS) / retail.FACTS)
        explore(run, db, Problem("38 features", retail.SOURCE, "units"), [STEPWISE])
    with run.database("workbench, wide") as db:
        db.generate("wide", rows=run.scaled(FACTS), features=100)
        explore(run, db, Problem("100 features", "readings", "output"), [STEPWISE])
