"""The Census table in a small budget, on the filters in the folder's workload/filters.csv."""

import csv

from bench.filters import Workload, judge
from bench.report import MeasurementError
from bench.run import Run
from bench.suites.folder import load_folder

BUDGET = 128 << 10


def measure(run: Run) -> None:
    folder = run.options.census
    assert folder
    listed = folder / "workload" / "filters.csv"
    if not listed.is_file():
        raise MeasurementError(f"found no {listed}")
    with listed.open() as lines:
        queries = list(csv.DictReader(lines))
    filters = [query["sql"].partition(" WHERE ")[2].rstrip(";") for query in queries]
    workload = Workload("census", filters, [int(query["true_count"]) for query in queries])
    with run.database("Census") as db:
        load_folder(db, folder)
        names = (
            "SELECT attname FROM pg_attribute WHERE attrelid = 'census'::regclass AND attnum > 0"
        )
        for column in db.column(names):
            if not any(column in where for where in filters):
                db.run(f"ALTER TABLE census DROP {column}")
        if db.value("SELECT bytes FROM ufl_qa.learn('census', %s)", str(BUDGET)) > BUDGET:
            raise MeasurementError("the model exceeds its budget")
        judge(run, db, "Census in 128 kB", workload, {50: 1.05, 95: 2.2, 99: 4, 100: 20})
