"""The manual's pages, and their code blocks."""

import re
import subprocess
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
NEEDS_SHARDS = ROOT / "docs/shards.md"
END = "-- end of block --"


class Block(NamedTuple):
    language: str
    text: str


def blocks_of(page: Path) -> list[Block]:
    fenced = re.findall(r"^ *```(.*?)\n(.*?)^ *```$", page.read_text(), re.DOTALL | re.MULTILINE)
    return [Block(language, textwrap.dedent(text)) for language, text in fenced]


def text_of(page: Path, language: str) -> str:
    return "".join(block.text for block in blocks_of(page) if block.language == language)


def lines_of(text: str) -> list[str]:
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def check_page(page: Path, database: str, environment: dict[str, str] | None = None) -> None:
    """Runs the `sql` blocks in one psql session. An `output` block shows the one before."""
    blocks = blocks_of(page)
    script = "".join(
        f"{text if language == 'sql' else ''}\\echo {END}\n" for language, text in blocks
    )
    command = ["psql", "-Xq", "--set=ON_ERROR_STOP=1", "--pset=footer=off", database]
    result = subprocess.run(
        command, input=script, text=True, capture_output=True, check=False, env=environment
    )
    assert result.returncode == 0, result.stderr
    assert "WARNING" not in result.stderr, result.stderr
    printed_before = ["", *result.stdout.split(END)]
    for block, printed in zip(blocks, printed_before[:-2], strict=True):
        if block.language == "output":
            assert lines_of(printed) == lines_of(block.text), f"It prints:\n{printed}"
