"""R's lm on the exported join. Starting R is never counted."""

import os
import time
from pathlib import Path

from bench.database import run_program
from bench.peers.peer import Answer, Peer, Task, median_answer

SCRIPT = Path(__file__).parent / "lm.R"
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "R_DATATABLE_NUM_THREADS"], "1"
)


def run_lm(csv: Path, runs: int, timeout: float | None) -> tuple[float, Answer]:
    """Returns the seconds that R took to read the file, and its fit."""
    command = ("Rscript", "--vanilla", SCRIPT, csv, str(runs))
    output = run_program(*command, env={**os.environ, **ONE_THREAD}, timeout=timeout)
    reading, fitting, *coefficients = map(float, output.split())
    return reading, Answer(fitting, coefficients)


class RWithExport(Peer):
    key = "r"
    title = "R's lm with its export"
    program = "Rscript"

    def fit(self, task: Task) -> Answer:
        csv = task.folder / "rows.csv"

        def fit_once() -> Answer:
            started = time.perf_counter()
            task.db.export(task.design.rows, csv, task.limit)
            exporting = time.perf_counter() - started
            reading, answer = run_lm(csv, 1, task.limit - exporting)
            return Answer(exporting + reading + answer.seconds, answer.coefficients)

        return median_answer(task, fit_once)


class RInMemory(RWithExport):
    title = "R's lm on data in its memory"

    def fit(self, task: Task) -> Answer:
        # No limit: most of the wait is the export, which doesn't count here.
        task.db.export(task.design.rows, task.folder / "rows.csv")
        return run_lm(task.folder / "rows.csv", min(3, task.runs), None)[1]
