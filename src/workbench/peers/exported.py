"""R's lm and statsmodels' OLS on the exported join. Starting the program is never counted."""

import importlib.util
import os
import sys
import time
from pathlib import Path

from workbench.peers.peer import Answer, Peer, Task, median_answer

HERE = Path(__file__).parent
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "R_DATATABLE_NUM_THREADS"], "1"
)


class WithExport(Peer):
    command: tuple[str | Path, ...]  # Takes the arguments of lm.R, and prints as it does.

    def read_and_fit(self, task: Task, runs: int, timeout: float | None) -> tuple[float, Answer]:
        """Returns the seconds that the program took to read the file, and its fit."""
        command = (*self.command, task.folder / "rows.csv", str(runs))
        output = task.db.output_of(command, {**os.environ, **ONE_THREAD}, timeout)
        reading, fitting, *coefficients = map(float, output.split())
        return reading, Answer(fitting, coefficients)

    def fit(self, task: Task) -> Answer:
        def fit_once() -> Answer:
            started = time.perf_counter()
            task.db.export(task.design.rows, task.folder / "rows.csv", task.limit)
            exporting = time.perf_counter() - started
            reading, answer = self.read_and_fit(task, 1, task.limit and task.limit - exporting)
            return Answer(exporting + reading + answer.seconds, answer.coefficients)

        return median_answer(task, fit_once)


class RWithExport(WithExport):
    key = "r"
    title = "R's lm with its export"
    program = "Rscript"
    command = ("Rscript", "--vanilla", HERE / "lm.R")


class RInMemory(RWithExport):
    title = "R's lm on data in its memory"

    def fit(self, task: Task) -> Answer:
        # No limit: most of the wait is the export, which doesn't count here.
        task.db.export(task.design.rows, task.folder / "rows.csv")
        return self.read_and_fit(task, min(3, task.runs), None)[1]


class StatsmodelsWithExport(WithExport):
    key = "statsmodels"
    title = "statsmodels' OLS with its export"
    command = (sys.executable, "-P", HERE / "ols.py")

    def installed(self) -> bool:
        return importlib.util.find_spec("statsmodels") is not None
