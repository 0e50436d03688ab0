"""A database on the throwaway server, with what loading and timing need."""

import os
import signal
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from bench.report import Figure
from server.session import Session
from workbench.sql import identifier, literal

__all__ = ["Database", "identifier", "literal", "run_program"]

DATA = Path(__file__).parent / "data"


def run_program(*command: str | Path, **options: Any) -> str:
    """Returns a program's output. If it fails, the exception holds its messages."""
    options.setdefault("stdout", subprocess.PIPE)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(command, check=True, text=True, stderr=subprocess.PIPE, **options)
    return result.stdout or ""


class Database(Session):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name
        self.environment = {**os.environ, "PGDATABASE": name}

    def psql(self, *arguments: str | Path, **options: Any) -> None:
        command = ("psql", "--quiet", "--set=ON_ERROR_STOP=1", *arguments)
        run_program(*command, env=self.environment, **options)

    def open_prompt(self) -> None:
        # Ctrl-C is for psql while it runs.
        handler = signal.signal(signal.SIGINT, lambda *_: None)
        subprocess.run(["psql"], env=self.environment, check=False)
        signal.signal(signal.SIGINT, handler)

    def generate(self, script: str, **variables: object) -> None:
        """Runs data/SCRIPT.sql with these psql variables."""
        settings = [f"--set={name}={value}" for name, value in variables.items()]
        self.psql(*settings, "--file", DATA / "common.sql", "--file", DATA / f"{script}.sql")

    def load(self, table: str, csv: IO[bytes]) -> None:
        self.psql("--command", f"COPY {table} FROM STDIN (FORMAT csv, HEADER)", stdin=csv)

    def export(self, query: str, path: Path, timeout: float | None = None) -> None:
        with path.open("wb") as csv:
            self.psql(
                "--command", f"COPY ({query}) TO STDOUT (FORMAT csv)", stdout=csv, timeout=timeout
            )

    def output_of(
        self, command: Sequence[str | Path], env: Mapping[str, str], timeout: float | None
    ) -> str:
        return run_program(*command, env={**env, "PGDATABASE": self.name}, timeout=timeout)

    def tables(self) -> list[tuple[str, str]]:
        """Each table's bare name, and its name in SQL."""
        return [
            (name, sql_name)
            for name, sql_name in self.run(
                """SELECT relname, oid::regclass::text FROM pg_class
                   WHERE relkind IN ('r', 'p') AND NOT relispartition
                     AND relnamespace = 'public'::regnamespace ORDER BY oid"""
            )
        ]

    def use_workers(self, workers: int) -> None:
        self.run(f"SET max_parallel_workers_per_gather = {workers}")
        self.run(f"SET max_parallel_maintenance_workers = {workers}")

    def timed(self, query: str) -> tuple[float, list[tuple[Any, ...]]]:
        """The seconds that a client waits for the query's rows, and the rows."""
        started = time.perf_counter()
        rows = self.run(query)
        return time.perf_counter() - started, rows

    def medians(self, queries: list[str], runs: int) -> list[Figure]:
        """Warms up, then takes the queries in turn, so that a slow spell hits them alike."""
        rounds = [[self.timed(query)[0] for query in queries] for _ in range(1 + runs)]
        return [Figure(statistics.median(times)) for times in zip(*rounds[1:], strict=True)]

    def peak_memory(self, query: str) -> Figure:
        """How far the query grows a new backend's address space.

        The resident size would count every shared buffer that a scan touches.
        """
        self.reconnect()
        self.use_workers(0)
        self.run("LOAD 'ufl_qa'")
        before = self.kilobytes("VmSize")
        self.run(query)
        return Figure((self.kilobytes("VmPeak") - before) / 1024, "MB")
