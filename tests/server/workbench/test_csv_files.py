"""A file as people save it gives the values of a clean one, or a message that names the cause."""

import pytest

from workbench.csv_files.reading import read_table
from workbench.csv_files.values import Conventions, convert
from workbench.csv_files.writing import spreadsheet
from workbench.errors import RefusalError

CLEAN = 'shop,day,price,open\nZürich,2024-01-15,1234.5,true\n"Basel, Ost",2024-02-03,-0.25,false\n'
GERMAN = "shop;day;price;open\nZürich;15.01.2024;1.234,5;true\nBasel, Ost;3.2.2024;-0,25;false\n"
VALUES = {
    "shop": ("text", ["Zürich", "Basel, Ost"]),
    "day": ("date", ["2024-01-15", "2024-02-03"]),
    "price": ("float8", ["1234.5", "-0.25"]),
    "open": ("boolean", ["true", "false"]),
}
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "tabs": GERMAN.replace(";", "\t"),
    "byte-order mark": "\N{BYTE ORDER MARK}" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "titles": "Prices\nof the year\nby shop\n\nMade on Monday\n" + CLEAN,
    "title with a comma": "Prices, 2024\n" + CLEAN,
    "padded titles": "Prices;;;\nMade on;15.01.2024;;\n;;;\n" + GERMAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "empty columns": "".join(f";{line};;\n" for line in GERMAN.splitlines()),
    "upper case": CLEAN.replace("shop,day", "SHOP,Day").replace("true", "TRUE"),
    "spaces": GERMAN.replace(";", " ; "),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "month first": CLEAN.replace("2024-01-15", "1/15/2024").replace("2024-02-03", "2/3/2024"),
}
REFUSED = {
    "line 2 of the file is not UTF-8": CLEAN.encode("cp1252"),
    "NUL bytes": b"a,b\n\0,1",
    "the file is empty": b"\n",
    "no rows": b"a,b\n",
    "line 1 holds values": b"x,1.5\ny,2\n",
    'two columns are named "a"': b"a,a\n1,2\n",
    "line 4 does not have the 2 cells": b"a,b\n1,2\n3,4\n5,6,7\n",
    "line 2 does not have the 3 cells": b"a,b,c\n1,2\n3,4\n5,6\n",
    "line 3 repeats the header": b"a,b\n1,2\na,b\n3,4\n",
    "line 4 is a total": b"a,b\nx,2\ny,4\nTotal,6\n",
    "quotes from line 2": b'a,b\n1,"2\n3,4\n',
    'line 2, column "b": "1.234" may mean 1.234 or 1234': b"a;b\nx;1.234\n",
    'line 2, column "b": "1,234" may mean 1234 or 1.234': b'a,b\nx,"1,234"\n',
    '"1/2/2024" may mean 2024-02-01 or 2024-01-02': b"a\n1/2/2024\n",
    'line 3, column "a": "#DIV/0!" is no number': b"a\n1\n#DIV/0!\n3\n",
    'column "a": "1.234" may mean': b'a,b\n1.234,"1,2"\n',
    '"2024-01-15-0042" is no number or date': b"a\n2024-01-15-0042\n",
    '"1/31/2024 13:00 PM" is no': b"a\n1/31/2024 13:00 PM\n",
    'line 2, column "a": "5%" is no number': b"a\n5%\n6%\n",
    '"2024-02-30" is no number or date': b"a\n2024-02-01\n2024-02-30\n",
}


def read(content, **conventions):
    def report(*_):
        pass

    columns = convert(read_table(content, report), Conventions(**conventions), report)
    return {column.name: (column.type, column.values) for column in columns}


@pytest.mark.parametrize("how", SAVED)
def test_gives_the_values_of_the_clean_file(how):
    assert read(SAVED[how].encode()) == VALUES


def test_reads_what_excel_saves_as_unicode_text():
    assert read(SAVED["tabs"].replace("\n", "\r\n").encode("utf-16")) == VALUES


@pytest.mark.parametrize("message", REFUSED)
def test_names_the_cause(message):
    with pytest.raises(RefusalError, match=message):
        read(REFUSED[message])


@pytest.mark.parametrize(
    ("content", "conventions", "expected"),
    [
        (b"a\n1,5\n2,25\n", {}, ("float8", ["1.5", "2.25"])),
        (b"a,b\n1.234,x\n", {}, ("float8", ["1.234"])),
        (b"a;b\n1.234;0,5\n", {}, ("integer", ["1234"])),
        (b"a;b\n1.234;x\n", {"decimal": "comma"}, ("integer", ["1234"])),
        (b"a\n1/2/2024 9:30\n", {"dates": "month"}, ("timestamp", ["2024-01-02 09:30:00"])),
        (b"a\n2024-01-02T09:30Z\n", {}, ("timestamptz", ["2024-01-02 09:30:00+00:00"])),
        (b"a\n12\n12A\n13\n", {"mixed": "text"}, ("text", ["12", "12A", "13"])),
        (b"a\n007\n123\n", {}, ("text", ["007", "123"])),
        (b"a\nNA\n9007199254740993\n", {}, ("bigint", ["", "9007199254740993"])),
        (b"a\n0.5\n-9007199254740993\n", {}, ("numeric", ["0.5", "-9007199254740993"])),
        (b"a\n0.12345678901234567\n", {}, ("float8", ["0.12345678901234567"])),
        (b"a\n1/31/2024 9:30 PM\n", {}, ("timestamp", ["2024-01-31 21:30:00"])),
        (b"a\n1/31/2024 12:05:09 AM\n", {}, ("timestamp", ["2024-01-31 00:05:09"])),
        (b"a\nNA\nZA\n", {}, ("text", ["NA", "ZA"])),
        (b",a\n0,5\n1,6\n", {}, ("integer", ["5", "6"])),
    ],
)
def test_reads_a_column(content, conventions, expected):
    assert read(content, **conventions)["a"] == expected


def test_a_spreadsheet_gets_no_formula():
    cells = ["=1+1", "+A1", "-1+1", " @x", "\t1", "a;=1", "-1.5", -2.5, None]
    assert spreadsheet(["=h"], [cells]).splitlines() == [
        '\N{BYTE ORDER MARK}"\'=h"',
        """"'=1+1","'+A1","'-1+1","' @x","'\t1","a;=1","-1.5",-2.5,"\"""",
    ]
