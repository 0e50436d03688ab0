"""Gives each column of a file a type, and writes its values as SQL reads them.

Where a value has two readings and the file gives no clue, the user is asked.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass

from workbench.csv_files.forms import DATE_ORDERS, DECIMAL_MARKS, FIGURE, MISSING, as_flag, folded
from workbench.csv_files.reading import Report, Table
from workbench.errors import RefusalError

Form = Callable[[str], str | None]  # Returns a cell as SQL reads it, if it has this form.
Readings = dict[str, dict[str, str]]  # For each form that all of a column's cells have, the cells.
AS_TEXT = 'Correct it, or set "Mixed columns" to "Read as text".'


@dataclass(frozen=True)
class Conventions:
    decimal: str = ""  # A key of DECIMAL_MARKS; by default, what the file shows.
    dates: str = ""  # A key of DATE_ORDERS, likewise.
    mixed: str = ""  # With "text", a column of numbers and other things is text.


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    values: list[str]  # Empty for NULL.


def readings_of(cells: Collection[str], forms: Mapping[str, Form], only: str) -> Readings:
    readings: Readings = {}
    for key, form in forms.items():
        if only not in ("", key):
            continue
        read = {}
        for cell in cells:
            if (value := form(cell)) is None:
                break
            read[cell] = value
        else:
            readings[key] = read
    return readings


class Converter:
    def __init__(self, table: Table, conventions: Conventions) -> None:
        self._table = table
        self._conventions = conventions
        self._cells: dict[str, list[str]] = {}  # The distinct ones that are not missing.
        self._numbers: dict[str, Readings] = {}
        self._dates: dict[str, Readings] = {}

    def survey(self, name: str, cells: Collection[str]) -> None:
        distinct = [cell for cell in dict.fromkeys(cells) if cell.upper() not in MISSING]
        self._cells[name] = distinct
        self._numbers[name] = readings_of(distinct, DECIMAL_MARKS, self._conventions.decimal)
        self._dates[name] = readings_of(distinct, DATE_ORDERS, self._conventions.dates)

    def column(self, name: str, cells: Collection[str]) -> Column:
        typed = self._typed(name) if self._cells.get(name) else None
        if typed is None:
            return Column(name, "text", list(cells))
        return Column(name, typed[0], [typed[1].get(cell, "") for cell in cells])

    def _typed(self, name: str) -> tuple[str, dict[str, str]] | None:
        cells = self._cells[name]
        if flags := readings_of(cells, {"flag": as_flag}, ""):
            return "boolean", flags["flag"]
        if self._numbers[name]:
            # A comma-separated file comes from where the point is the decimal mark.
            usual = "point" if self._table.delimiter == "," else None
            read = self._choose(name, self._numbers, usual, "Decimal mark")
            return number_type(read.values()), read
        if self._dates[name]:
            read = self._choose(name, self._dates, None, "Dates")
            return date_type(read.values()), read
        if self._conventions.mixed != "text":
            self._refuse_mixture(name)
        return None

    def _choose(
        self, name: str, survey: dict[str, Readings], usual: str | None, option: str
    ) -> dict[str, str]:
        """Where the column has two readings, the file's other columns may show which is meant."""
        first, *others = (readings := survey[name]).values()
        doubtful = [cell for other in others for cell in first if first[cell] != other[cell]]
        if not doubtful:
            return first
        shown = {next(iter(one)) for one in survey.values() if len(one) == 1}
        if len(shown) == 1:
            return readings[shown.pop()]
        if usual and not shown and not any("," in cell for cell in doubtful):
            return readings[usual]
        both = " or ".join(read[doubtful[0]] for read in readings.values())
        raise self._refusal(name, doubtful[0], f"may mean {both}", f'Choose under "{option}".')

    def _refuse_mixture(self, name: str) -> None:
        """As text, a column of figures with a slip in it would give a term for each value."""
        cells = self._cells[name]
        figures = [cell for cell in cells if FIGURE.fullmatch(cell)]
        # Codes, such as 007, are text.
        if 2 * len(figures) <= len(cells) or any(re.fullmatch(r"0\d+", cell) for cell in cells):
            return
        forms = [*DECIMAL_MARKS.values(), *DATE_ORDERS.values()]
        misfits = min(([cell for cell in cells if form(cell) is None] for form in forms), key=len)
        odd = misfits[0] if misfits else figures[0]
        raise self._refusal(name, odd, "is no number or date in the column's form", AS_TEXT)

    def _refusal(self, name: str, cell: str, fault: str, hint: str) -> RefusalError:
        table = self._table
        line = table.lines[table.columns[table.names.index(name)].index(cell)]
        return RefusalError(f'line {line}, column "{name}": "{cell}" {fault}', hint)


def lookalikes(columns: list[Column]) -> Iterator[str]:
    """A note for each text column in which a value is spelt in two ways."""
    for column in (column for column in columns if column.type == "text"):
        seen: dict[str, str] = {}
        for value in dict.fromkeys(column.values):
            if (other := seen.setdefault(folded(value), value)) != value:
                yield f'In {column.name}, "{other}" and "{value}" count as two values.'
                break


def number_type(values: Collection[str]) -> str:
    if any("." in value or "e" in value for value in values):
        return "float8"
    digits = max(len(value.lstrip("-")) for value in values)
    return "integer" if digits <= 9 else "bigint" if digits <= 18 else "numeric"


def date_type(values: Collection[str]) -> str:
    if any(re.search(r":\d\d(\.\d+)?[-+]", value) for value in values):
        return "timestamptz"
    return "timestamp" if any(":" in value for value in values) else "date"


def convert(
    table: Table, conventions: Conventions, report: Report, only: Collection[str] | None = None
) -> list[Column]:
    """Columns that `only` leaves out stay text."""
    converter = Converter(table, conventions)
    named = list(zip(table.names, table.columns, strict=True))
    for done, (name, cells) in enumerate(named):
        report("Finding the columns' types", done / len(named))
        converter.survey(name, cells)
    return [
        converter.column(name, cells)
        if only is None or name in only
        else Column(name, "text", list(cells))
        for name, cells in named
    ]
