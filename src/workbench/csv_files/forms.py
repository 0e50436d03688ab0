"""The ways in which people write a number, a date or a flag. Each gives it as SQL reads it."""

import re
import unicodedata
from datetime import datetime
from functools import partial

MISSING = {"", "NA", "N/A", "#N/A", "NULL", "NAN", "NONE", "\\N", "-"}
SPACES = (
    " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}'\N{RIGHT SINGLE QUOTATION MARK}"
)
MINUS = "\N{MINUS SIGN}"
# What is surely meant for a number or a date, whether or not a form below reads it.
FIGURE = re.compile(
    rf"[-+({MINUS}$€£¥ ]*\d[-\d.,/:{SPACES}]*([%)$€£¥]|[AP]M)?"
    r"|\d\d?[-. ]+[A-Za-z]{3,9}[-. ]+\d{2,4}|[A-Za-z]{3,9}\.? \d\d?, \d{4}"
)
ISO_DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?(?![\d])")
LOCAL_DATE = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})(?!\d)")


def number_pattern(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{other}{SPACES}]\d{{3}})+|0|[1-9]\d*|(?=[{mark}]\d)"
    return re.compile(rf"([-+{MINUS}]?)({whole})(?:[{mark}](\d+))?([eE][-+]?\d+)?", re.ASCII)


def as_number(pattern: re.Pattern[str], cell: str) -> str | None:
    if not (found := pattern.fullmatch(cell)):
        return None
    sign, whole, fraction, exponent = found.groups("")
    digits = whole if whole.isdigit() else re.sub(r"\D", "", whole) or "0"
    minus = "" if sign in ("", "+") else "-"
    return minus + digits + (fraction and f".{fraction}") + exponent.lower()


def as_date(day_first: bool, cell: str) -> str | None:
    if found := ISO_DATE.match(cell):
        year, month, day = found[0].split(found[1])
    elif found := LOCAL_DATE.match(cell):
        day, mark, month, year = found.groups()
        if mark != "." and not day_first:  # Nobody writes the month first with dots.
            day, month = month, day
    else:
        return None
    time = re.sub(r"^[ T](\d:)", r" 0\1", cell[found.end() :])
    try:
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}{time}")
    except ValueError:
        return None
    return moment.isoformat(" ") if time else moment.date().isoformat()


def folded(text: str) -> str:
    """Equal for texts that differ only in case, in outer spaces or in the form of a character."""
    return unicodedata.normalize("NFKC", text).strip().casefold()


def as_flag(cell: str) -> str | None:
    return cell.lower() if cell.lower() in ("true", "false") else None


DECIMAL_MARKS = {
    "point": partial(as_number, number_pattern(".", ",")),
    "comma": partial(as_number, number_pattern(",", ".")),
}
DATE_ORDERS = {"day": partial(as_date, True), "month": partial(as_date, False)}
