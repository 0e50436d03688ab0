"""Writes CSV that a spreadsheet opens as values, and never as formulas."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

FORMULA = re.compile(r"[\t\r]|\s*(?![-+]?[\d.,]+([eE][-+]?\d+)?\Z)[-+=@]")


def inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def spreadsheet(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """All text is quoted, so that no other delimiter cuts a formula out of it."""
    text = io.StringIO()
    text.write("\N{BYTE ORDER MARK}")  # By which Excel knows UTF-8.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(inert, header))
    writer.writerows(map(inert, row) for row in rows)
    return text.getvalue()
