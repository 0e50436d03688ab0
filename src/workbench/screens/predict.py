"""Predictions for typed or uploaded rows, and saving a model."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from workbench.csv_files.forms import folded
from workbench.csv_files.reading import Table, read_table
from workbench.csv_files.values import Conventions, convert
from workbench.csv_files.writing import spreadsheet
from workbench.errors import RefusalError
from workbench.job import Job, Row
from workbench.screens.data import is_taken
from workbench.screens.models import Model
from workbench.sql import Variable, identifier

FLAGS = {"true": 1, "t": 1, "yes": 1, "false": 0, "f": 0, "no": 0}
# The server would read any other form by its settings: 1.2.2024 as in January, and 1,5 as 15.
PLAINLY = {
    **dict.fromkeys(["date", "timestamp", "timestamptz"], (r"\d{4}-.*", "2024-01-31")),
    "money": (r"[^,]*|.*,\d{3}\.\d+\)?", "1234.50"),
}
PREDICT = """
    SELECT prediction, low, high
    FROM jsonb_array_elements({rows}) WITH ORDINALITY r (input, place),
         ufl_qa.predict_interval({model}, input)
    ORDER BY place"""


def inputs(job: Job, model: str, sample: str | None = None) -> Row:
    """What the model needs of a row, and some rows of the sample to start from."""
    kept = job.database.kept(model, Model)
    columns = [
        {**kept.matrix.source.column(name), "levels": kept.matrix.levels_of(name)}
        for name in kept.features
    ]
    drawn = job.database.kept(sample, Variable).value if sample else "[]"
    examples = job.look_up(
        """SELECT ARRAY(SELECT coalesce(r ->> name, '') FROM unnest({names}::text[]) name) AS cells
           FROM jsonb_array_elements({sample}) r LIMIT 3""",
        names=kept.features,
        sample=drawn,
    )
    return {"columns": columns, "examples": [row["cells"] for row in examples]}


def match(wanted: str, names: list[str]) -> str | None:
    """The name itself, else the only one that looks like it."""
    if wanted in names:
        return wanted
    alike = [name for name in names if folded(name) == folded(wanted)]
    return alike[0] if len(alike) == 1 else None


def with_models_names(table: Table, model: Model) -> Table:
    names = list(table.names)
    for feature in model.features:
        if (found := match(feature, names)) is None:
            raise RefusalError(
                f'the file has no column "{feature}"', f"Its columns are {', '.join(table.names)}."
            )
        names[names.index(found)] = feature
    return replace(table, names=names)


def read_rows(job: Job, content: bytes, model: str, file: str = "", **conventions: str) -> Row:
    """Numbers and dates that the model needs are made plain. Other cells stay as they are."""
    kept = job.database.kept(model, Model)
    table = with_models_names(read_table(content, job.report), kept)
    numbers = [n for n in kept.features if kept.matrix.source.column(n)["counts_as"] == "number"]
    columns = convert(table, Conventions(**conventions), job.report, only=numbers)
    rows = list(zip(*(column.values for column in columns), strict=True))
    return {"names": table.names, "rows": rows, "notes": table.notes}


class Reader:
    """Turns a row of cells into what predict takes, and says why it would give no prediction."""

    def __init__(self, model: Model, names: list[str]) -> None:
        self._columns = {name: model.matrix.source.column(name) for name in model.features}
        self._places = {name: names.index(name) for name in model.features}
        self._level = cache(lambda name, cell: match(cell, model.matrix.levels_of(name)))

    def read(self, cells: list[str]) -> tuple[Row, str | None]:
        row: Row = {}
        note = None
        for name, column in self._columns.items():
            cell = cells[self._places[name]]
            pattern, example = PLAINLY.get(column["type"], ("", ""))
            if pattern and cell.strip() and not re.fullmatch(pattern, cell.strip()):
                row[name] = None
                note = note or f'write {name} "{cell}" like {example}'
            elif column["counts_as"] == "levels":
                row[name] = self._level(name, cell)
            elif column["type"] == "bool":
                row[name] = FLAGS.get(cell.strip().lower(), cell.strip() or None)
            else:
                row[name] = cell.strip() or None
            if row[name] is None:
                note = note or (f'{name} "{cell}" was never seen' if cell else f"{name} is empty")
        return row, note


def predictions(
    run: Callable[..., list[Row]], model: Model, names: list[str], rows: list[list[str]]
) -> list[Row]:
    reader = Reader(model, names)
    read = [reader.read(cells) for cells in rows]
    lines = ",\n".join(json.dumps(row, ensure_ascii=False) for row, _ in read)
    answers = run(PREDICT, model=model.variable, rows=f"[\n{lines}]")
    for answer, (_, note) in zip(answers, read, strict=True):
        answer["note"] = note if answer["prediction"] is None else None
    return answers


def predict(job: Job, model: str, names: list[str], rows: list[list[str]]) -> Row:
    return {"predictions": predictions(job.rows, job.database.kept(model, Model), names, rows)}


def download(job: Job, model: str, names: list[str], rows: list[list[str]]) -> Row:
    kept = job.database.kept(model, Model)
    job.report("Predicting")
    # The statement holds every row. The page shows that of the rows in view.
    answers = predictions(job.look_up, kept, names, rows)
    header = [*names, f"predicted_{kept.label}", "low", "high", "note"]
    body = ([*cells, *answer.values()] for cells, answer in zip(rows, answers, strict=True))
    return {"csv": spreadsheet(header, body)}


def save(job: Job, model: str, table: str, name: str) -> Row:
    if not table or not name:
        raise RefusalError("the table and the model both need a name")
    parts = {"table": identifier(table), "name": name}
    # Even with IF NOT EXISTS, it takes the right to create tables.
    if not is_taken(job, table):
        job.rows("CREATE TABLE {table} (name text PRIMARY KEY, model ufl_qa.model)", **parts)
    variable = job.database.kept(model, Model).variable
    job.rows("INSERT INTO {table} (name, model) VALUES ({name}, {model})", model=variable, **parts)
    return {"table": table, "name": name}
