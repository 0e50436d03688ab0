"""What all peers have in common."""

import shutil
import statistics
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import psycopg2.errors

from workbench.peers.design import Design, Host

SLOW_SECONDS = 1


@dataclass(frozen=True)
class Task:
    db: Host
    design: Design
    folder: Path  # For exported files.
    # Seconds, past which a peer raises TimeoutError or subprocess.TimeoutExpired.
    limit: float | None
    runs: int  # After the first.


@dataclass(frozen=True)
class Answer:
    seconds: float
    coefficients: Sequence[float]  # The intercept, then the design's terms.
    condition: float = 1  # How much the peer's method magnifies its rounding errors, if known.


class Peer(ABC):
    key: str  # As --peers names it.
    title: str
    program: str | None = None  # What must be on the PATH.

    def installed(self) -> bool:
        return self.program is None or shutil.which(self.program) is not None

    @abstractmethod
    def fit(self, task: Task) -> Answer: ...


def median_answer(task: Task, fit_once: Callable[[], Answer]) -> Answer:
    """A slow fit runs once. For a quick one, that first run is the warm-up."""
    first = fit_once()
    if first.seconds > SLOW_SECONDS or task.runs == 0:
        return first
    seconds = statistics.median(fit_once().seconds for _ in range(task.runs))
    return replace(first, seconds=seconds)


def fit_in_server(task: Task, query: str, finish: Callable[[float, list[float]], Answer]) -> Answer:
    """Times a query for one array, which `finish` turns, with the seconds, into an answer."""

    def fit_once() -> Answer:
        started = time.perf_counter()
        rows = task.db.run(query)
        return finish(time.perf_counter() - started, rows[0][0])

    if task.limit is None:
        return median_answer(task, fit_once)
    task.db.run(f"SET statement_timeout = {max(1, round(task.limit * 1000))}")
    try:
        return median_answer(task, fit_once)
    except psycopg2.errors.QueryCanceled as error:
        if "statement timeout" in str(error):
            raise TimeoutError from error
        raise
    finally:
        task.db.run("RESET statement_timeout")
