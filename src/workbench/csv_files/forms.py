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
CLOCK = re.compile(r"(?:T|,? +)(\d\d?)(:\d\d.*?) ?([AP]M)?", re.IGNORECASE)
# What SQL reads as it stands: numbers, by the file's decimal mark, and dates.
PLAIN = {
    "point": re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?", re.ASCII),
    "comma": re.compile(r"-?(?:0|[1-9]\d*)", re.ASCII),
}
PLAIN_DATE = re.compile(r"\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d)?")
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


def as_clock(text: str) -> str | None:
    """What follows a date, on the clock of 24 hours. Python would take -0042 for a time too."""
    if not (found := CLOCK.fullmatch(text)):
        return None
    hour, rest, half = found.groups()
    if not half:
        return f" {hour:0>2}{rest}"
    return f" {int(hour) % 12 + 12 * (half.upper() == 'PM'):02}{rest}" if int(hour) <= 12 else None


def moment_of(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def as_date(day_first: bool, cell: str) -> str | None:
    if PLAIN_DATE.fullmatch(cell):
        return cell if moment_of(cell) else None
    if found := ISO_DATE.match(cell):
        year, month, day = found[0].split(found[1])
    elif found := LOCAL_DATE.match(cell):
        day, mark, month, year = found.groups()
        if mark != "." and not day_first:  # Nobody writes the month first with dots.
            day, month = month, day
    else:
        return None
    rest = cell[found.end() :]
    if (time := rest and as_clock(rest)) is None:
        return None
    if not (moment := moment_of(f"{year}-{month:0>2}-{day:0>2}{time}")):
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
