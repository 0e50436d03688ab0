"""DuckDB on its own copy of the tables. Making that copy is not counted."""

import json
import re
from pathlib import Path

from bench.database import Database, identifier, literal, run_program
from bench.problem import column_types
from workbench.peers.design import AS_NUMBER
from workbench.peers.peer import SLOW_SECONDS, Answer, Peer, Task
from workbench.peers.sums import flat_sums, solve

# DuckDB's bare numeric would round to three places.
RENAMED_TYPES = {"numeric": "float8"}


def run_duckdb(file: Path, script: str, timeout: float | None = None) -> str:
    command = ("duckdb", "-bail", "-init", "/dev/null", "-list", "-noheader", file)
    # It has all that it needs built in, and must fetch nothing.
    offline = "SET autoinstall_known_extensions = false;\n"
    return run_program(*command, input=offline + script, timeout=timeout)


def copy_tables(task: Task) -> Path:
    """Returns a DuckDB file with the database's tables, which the task's peers share."""
    file, csv = task.folder / "tables.duckdb", task.folder / "table.csv"
    if file.exists():
        return file
    assert isinstance(task.db, Database)
    for name, table in task.db.tables():
        columns = [
            f"{identifier(column)} {RENAMED_TYPES.get(kind, kind) if kind in AS_NUMBER else 'text'}"
            for column, kind in column_types(task.db, f"TABLE {table}").items()
        ]
        task.db.export(f"TABLE {table}", csv)
        run_duckdb(
            file,
            f"""CREATE TABLE {identifier(name)} ({", ".join(columns)});
                COPY {identifier(name)} FROM {literal(str(csv))}
                  (HEADER false, AUTO_DETECT false, ALLOW_QUOTED_NULLS false);""",
        )
    return file


def time_query(
    file: Path, query: str, runs: int, timeout: float | None
) -> tuple[float, list[float]]:
    """The median time of a query that returns one array, and the array."""
    output = run_duckdb(file, "SET threads = 1;\n.timer on\n" + f"{query};\n" * runs, timeout)
    times = sorted(float(seconds) for seconds in re.findall(r"real (\S+)", output))
    # Its timer counts whole milliseconds.
    return max(0.001, times[len(times) // 2]), json.loads(output[: output.index("]") + 1])


class DuckDb(Peer):
    key = "duckdb"
    title = "DuckDB, sums over the flat join"
    program = "duckdb"

    def query(self, task: Task) -> str:
        return flat_sums(task.design)

    def fit(self, task: Task) -> Answer:
        file, query = copy_tables(task), self.query(task)
        seconds, sums = time_query(file, query, 1, task.limit)
        if seconds <= SLOW_SECONDS:
            seconds, _ = time_query(file, query, task.runs, task.limit and task.limit * task.runs)
        return solve(task.design, seconds, sums)
