"""Gives each column of a file a type, and writes its values as SQL reads them.

Where a value has two readings and the file gives no clue, the user is asked.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from workbench.csv_files.forms import (
    DATE_ORDERS,
    DECIMAL_MARKS,
    FIGURE,
    MISSING,
    PLAIN,
    as_flag,
    folded,
)
from workbench.csv_files.reading import Report, Table
from workbench.errors import RefusalError

Form = Callable[[str], str | None]  # Returns a cell as SQL reads it, if it has this form.
Readings = dict[str, Sequence[str]]  # For each form that all of some cells have, their values.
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


def readings_of(cells: Sequence[str], forms: Mapping[str, Form], only: str) -> Readings:
    readings: Readings = {}
    for key, form in forms.items():
        if only not in ("", key):
            continue
        if key in PLAIN and all(map(PLAIN[key].fullmatch, cells)):
            readings[key] = cells  # The usual case, many times as fast.
            continue
        read = []
        for cell in cells:
            if (value := form(cell)) is None:
                break
            read.append(value)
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
        type_name, values = typed
        if len(values) == len(cells):  # No cell is repeated or missing.
            return Column(name, type_name, list(values))
        value_of = defaultdict(str, zip(self._cells[name], values, strict=True))
        return Column(name, type_name, list(map(value_of.__getitem__, cells)))

    def _typed(self, name: str) -> tuple[str, Sequence[str]] | None:
        cells = self._cells[name]
        if flags := readings_of(cells, {"flag": as_flag}, ""):
            return "boolean", flags["flag"]
        if self._numbers[name]:
            # A comma-separated file comes from where the point is the decimal mark.
            usual = "point" if self._table.delimiter == "," else None
            read = self._choose(name, self._numbers, usual, "Decimal mark")
            return number_type(read), read
        if self._dates[name]:
            read = self._choose(name, self._dates, None, "Dates")
            return date_type(read), read
        if self._conventions.mixed != "text":
            self._refuse_mixture(name)
        return None

    def _choose(
        self, name: str, survey: dict[str, Readings], usual: str | None, option: str
    ) -> Sequence[str]:
        """Where the column has two readings, the file's other columns may show which is meant."""
        first, *others = (readings := survey[name]).values()
        if all(other == first for other in others):
            return first
        cells = self._cells[name]
        doubtful = [at for at, value in enumerate(first) if value != others[0][at]]
        shown = {next(iter(one)) for one in survey.values() if len(one) == 1}
        if usual and not any("," in cells[at] for at in doubtful):
            shown.add(usual)  # Against it, a "1,2" elsewhere may be a mere list.
        if len(shown) == 1:
            return readings[shown.pop()]
        both = " or ".join(read[doubtful[0]] for read in readings.values())
        hint = f'Choose under "{option}".'
        raise self._refusal(name, cells[doubtful[0]], f"may mean {both}", hint)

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
    text = "\n" + "\n".join(values).replace("-", "")
    if "." in text or "e" in text:
        # A float8 would round a whole part of so many digits.
        return "numeric" if re.search(r"\n\d{16}", text) else "float8"
    digits = max(map(len, text.split()))
    return "integer" if digits <= 9 else "bigint" if digits <= 18 else "numeric"


def date_type(values: Collection[str]) -> str:
    text = "\n".join(values)
    if re.search(r":\d\d(\.\d+)?[-+]", text):
        return "timestamptz"
    return "timestamp" if ":" in text else "date"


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
