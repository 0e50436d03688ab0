"""Writes rows for the server, and CSV that a spreadsheet opens as values, never as formulas."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})
FORMULA = re.compile(r"[\t\r]|\s*(?![-+]?[\d.,]+([eE][-+]?\d+)?\Z)[-+=@]")


def inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def for_copy(columns: Iterable[Sequence[str]]) -> str:
    """In the text format of COPY, which is several times as quick to write as CSV."""

    def escaped(cells: Sequence[str]) -> Sequence[str]:
        is_plain = not re.search(r"[\\\t\n\r]", "".join(cells))
        return cells if is_plain else [cell.translate(ESCAPES) for cell in cells]

    return "\n".join(map("\t".join, zip(*map(escaped, columns), strict=True))) + "\n"


def spreadsheet(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """All text is quoted, so that no other delimiter cuts a formula out of it."""
    text = io.StringIO()
    text.write("\N{BYTE ORDER MARK}")  # By which Excel knows UTF-8.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(inert, header))
    writer.writerows(map(inert, row) for row in rows)
    return text.getvalue()
