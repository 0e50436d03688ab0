"""The SQL in the manual runs, and prints what the manual says that it prints."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
OPT_IN = "<!-- The SQL on this page runs as a test. -->"
PAGES = [
    page
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    if OPT_IN in page.read_text().splitlines()
]
BLOCK = re.compile(r"^```sql\n(.*?)^```\n(?:\n```output\n(.*?)^```$)?", re.DOTALL | re.MULTILINE)
END = "-- end of block --"


def lines_of(text):
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def test_the_tutorial_is_among_the_pages():
    assert ROOT / "docs/tutorial.md" in PAGES


def check_page(page, database, environment=None):
    blocks = BLOCK.findall(page.read_text())
    assert blocks
    # The database has the extension already.
    script = "".join(f"{sql}\\echo {END}\n" for sql, _ in blocks).replace(
        "CREATE EXTENSION ufl_qa;", ""
    )
    command = ["psql", "-Xq", "--set=ON_ERROR_STOP=1", "--pset=footer=off", database]
    result = subprocess.run(
        command, input=script, text=True, capture_output=True, check=False, env=environment
    )
    assert result.returncode == 0, result.stderr
    for (sql, shown), printed in zip(blocks, result.stdout.split(END)[:-1], strict=True):
        if shown:
            assert lines_of(printed) == lines_of(shown), sql


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, database):
    check_page(page, database)
