"""What a suite works with: the options, databases, and comparisons that end as rows."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from bench.database import Database, literal
from bench.options import Options
from bench.problem import Problem
from bench.report import Report, Row
from server.session import Session


def spare_cores() -> int:
    return max(1, len(os.sched_getaffinity(0)) - 1)


@dataclass(frozen=True)
class Run:
    options: Options
    report: Report

    def describe(self) -> str:
        with closing(Session("postgres")) as admin:
            version = admin.value("SHOW server_version")
        return (
            f"PostgreSQL {version}, {len(os.sched_getaffinity(0))} cores, scale "
            f"{self.options.scale:g}. Warm cache; one process or thread unless stated. "
            f"Medians of {self.options.runs} runs; a slow peer runs once."
        )

    def scaled(self, size: float, least: int = 1000) -> int:
        return max(least, round(size * self.options.scale))

    def peer_sized(self, size: int, share: float, least: int = 1000) -> int:
        """The size for peers that would take minutes on the whole: by default, `share` of it."""
        return max(least, round(size * (self.options.peer_share or share)))

    @contextmanager
    def database(self, case: str) -> Iterator[Database]:
        """An empty database with the extension, in which a failure ends only this case."""
        print(case, file=sys.stderr)
        with closing(Session("postgres")) as admin:
            admin.run("DROP DATABASE IF EXISTS bench WITH (FORCE)")
            admin.run("CREATE DATABASE bench")
            admin.run("ALTER DATABASE bench SET client_min_messages = warning")
            for name, _, value in (setting.partition("=") for setting in self.options.set):
                admin.run(f"ALTER DATABASE bench SET {name} = {literal(value)}")
        with closing(Database("bench")) as db:
            db.run("CREATE EXTENSION ufl_qa")
            db.use_workers(0)
            with self.report.catching_failure(case):
                yield db
                if self.options.psql:
                    db.open_prompt()

    def compare(
        self, db: Database, problem: Problem, beside: str, query: str, target: float | None
    ) -> None:
        """Times the fit beside a query."""
        ours, theirs = db.medians([problem.fit(), query], self.options.runs)
        self.report.add(Row(problem.case, beside, ours, theirs, target))
