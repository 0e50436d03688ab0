"""The user's own tables: a folder with schema.sql, and TABLE.csv or TABLE.csv.gz for each."""

import gzip
import re
import shutil
import tempfile
from pathlib import Path

from bench.database import Database
from bench.peers.comparison import compare_with_peers
from bench.problem import Problem
from bench.report import MeasurementError
from bench.run import Run


def load_table(db: Database, folder: Path, name: str, table: str) -> None:
    plain, packed = folder / f"{name}.csv", folder / f"{name}.csv.gz"
    if plain.exists():
        with plain.open("rb") as csv:
            db.load(table, csv)
    elif packed.exists():
        with gzip.open(packed) as content, tempfile.TemporaryFile() as unpacked:
            shutil.copyfileobj(content, unpacked)
            unpacked.seek(0)
            db.load(table, unpacked)
    else:
        raise MeasurementError(f"found neither {plain} nor {packed.name}")


def load_folder(db: Database, folder: Path) -> None:
    db.psql("--file", folder / "schema.sql")
    for name, table in db.tables():
        load_table(db, folder, name, table)
    db.run("VACUUM ANALYZE")


def as_select(source: str) -> str:
    source = source.strip().rstrip(";")
    is_query = re.match(r"(select|with|table|values)\b", source, re.IGNORECASE)
    return source if is_query else f"SELECT * FROM {source}"


def measure(run: Run) -> None:
    options = run.options
    assert options.csv and options.source is not None and options.label is not None
    problem = Problem(options.csv.resolve().name, as_select(options.source), options.label)
    with run.database(problem.case) as db:
        load_folder(db, options.csv)
        run.compare(db, problem, "count(*) of its tables", problem.count_tables(db), target=None)
        compare_with_peers(run, db, problem)
