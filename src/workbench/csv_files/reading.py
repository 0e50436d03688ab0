"""Finds the table in a CSV file: its delimiter, its header and its rows."""

import csv
import io
import itertools
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import itemgetter

from workbench.errors import RefusalError

Report = Callable[[str, float], None]
# With the number of its line. The garbage collector would walk lists again and again.
Record = tuple[int, tuple[str, ...]]
DELIMITERS = ";\t|,"  # In a tie the first wins, since commas also stand in numbers and names.
HEAD = 200
TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|sum:?|summe:?|gesamt:?", re.IGNORECASE)
csv.field_size_limit(1 << 30)


@dataclass(frozen=True)
class Table:
    names: list[str]
    columns: list[tuple[str, ...]]
    lines: list[int]
    delimiter: str
    notes: list[str]


def decode(content: bytes) -> str:
    hint = 'Save it as "CSV UTF-8".'
    try:
        text = content.decode(json.detect_encoding(content))  # UTF-8, UTF-16 or UTF-32.
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        fault = f"line {line} of the file is not {error.encoding.upper()} text"
        raise RefusalError(fault, hint) from error
    if "\0" in text:
        raise RefusalError("the file holds NUL bytes, so it is not text", hint)
    return text


def records_of(text: str, delimiter: str, *, strict: bool) -> Iterator[Record]:
    """All but the empty ones."""
    file = io.StringIO(text, newline=None)
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(stripped := tuple(map(str.strip, cells))):
                yield line, stripped
            line = reader.line_num + 1
    except csv.Error as error:
        raise RefusalError(f"the quotes from line {line} on are broken: {error}") from error


def usual_width(records: list[Record]) -> tuple[int, int]:
    """How many records have the commonest number of cells, and that number."""
    below_titles = list(itertools.dropwhile(lambda record: len(record[1]) == 1, records))
    widths = Counter(len(cells) for _, cells in below_titles or records)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def find_delimiter(text: str) -> str:
    """The one that cuts the most records into the same number of cells."""

    def merit(delimiter: str) -> int:
        head = list(itertools.islice(records_of(text[: 1 << 20], delimiter, strict=False), HEAD))
        count, width = usual_width(head)
        # A single column of decimal commas has a header without one.
        named = any(len(cells) > 1 and not is_data(cells) for _, cells in head)
        return count if width > 1 and (named or count == len(head)) else 0

    best = max(DELIMITERS, key=merit)
    return best if merit(best) else ";"


def is_data(cells: tuple[str, ...]) -> bool:
    """A year can name a column. No other number or date does."""
    return any(re.fullmatch(r"(?!(19|20)\d\d$)[-+]?\d[-\d.,/: ]*", cell) for cell in cells)


def find_header(records: list[Record], width: int, used: list[int]) -> int:
    """A title fills few cells. The header names every column, except perhaps that of row names."""
    for at, (line, cells) in enumerate(records[:HEAD]):
        unnamed = [place for place in used if place >= len(cells) or not cells[place]]
        is_index = unnamed == [0] and len(cells) == width
        if unnamed and not is_index:
            continue
        if is_data(cells):
            raise RefusalError(
                f"line {line} holds values, and no line above it names every column",
                "Give each column a name in the first row.",
            )
        return at
    raise RefusalError("no line of the file names every column", "Name them in the first row.")


def names_of(header: list[str]) -> list[str]:
    """In lower case, as SQL takes names, unless only their case tells two apart."""
    names = [" ".join(name.split()) or "row" for name in header]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise RefusalError(f'two columns are named "{repeated[0]}"')
    lowered = Counter(name.lower() for name in names)
    return [name.lower() if lowered[name.lower()] == 1 else name for name in names]


def check_rows(header: Record, body: list[Record], used: list[int]) -> None:
    if not body:
        raise RefusalError("the file has a header but no rows")
    for line, cells in body:
        if len(cells) <= used[-1] or any(cells[used[-1] + 1 :]):
            raise RefusalError(
                f"line {line} does not have the {len(header[1])} cells of the header",
                "Remove a note or a total below the rows, and quote a cell that holds a delimiter.",
            )
        if cells == header[1]:
            raise RefusalError(f"line {line} repeats the header")
    line, cells = body[-1]
    place = next(place for place, cell in enumerate(cells) if cell)
    if TOTAL.fullmatch(cells[place]) and all(row[place] != cells[place] for _, row in body[:-1]):
        raise RefusalError(f"line {line} is a total, which would count as a row", "Remove it.")


def read_table(content: bytes, report: Report) -> Table:
    text = decode(content)
    delimiter = find_delimiter(text)
    total = text.count("\n") + 1
    records = []
    for record in records_of(text, delimiter, strict=True):
        records.append(record)
        if len(records) % 10_000 == 0:
            report("Reading the file", min(1, record[0] / total))
    if not records:
        raise RefusalError("the file is empty")

    width = usual_width(records[:HEAD])[1]
    full = [cells for _, cells in records if len(cells) == width]
    used = [place for place in range(width) if any(cells[place] for cells in full)]
    at = find_header(records, width, used)
    header, body = records[at], records[at + 1 :]
    used += [place for place in range(width, len(header[1])) if header[1][place]]
    check_rows(header, body, used)
    notes = [f"Line {line} was taken for a title, and skipped." for line, _ in records[:at]]
    rows = [cells for _, cells in body]
    columns = [tuple(map(itemgetter(place), rows)) for place in used]
    names = names_of([header[1][place] for place in used])
    return Table(names, columns, [line for line, _ in body], delimiter, notes)
