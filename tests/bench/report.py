"""The table of ratios."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import psycopg2

from workbench.peers.design import MeasurementError as MeasurementError

HEADINGS = ("Input", "Beside", "ufl_qa", "It", "Ratio", "Target", "Result", "Answers")
RIGHT_ALIGNED = range(2, 6)


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


@dataclass(frozen=True)
class Figure:
    value: float
    unit: str = "s"
    cut_off: bool = False  # The true value is larger.

    def __str__(self) -> str:
        in_ms = self.unit == "s" and self.value < 1
        value, unit = (self.value * 1000, "ms") if in_ms else (self.value, self.unit)
        return f"{'> ' if self.cut_off else ''}{three_digits(value)} {unit}".rstrip()


@dataclass(frozen=True)
class Row:
    """Our figure over another. Smaller is better, and the ratio should be at most `target`."""

    case: str
    beside: str
    ours: Figure
    theirs: Figure
    target: float | None = None
    answers: str = ""

    def cells(self) -> tuple[str, ...]:
        ratio = self.ours.value / self.theirs.value
        shown = ("< " if self.theirs.cut_off else "") + three_digits(ratio)
        target = verdict = ""
        if self.target is not None:
            target = f"{self.target:g}"
            missed = "unknown" if self.theirs.cut_off else "MISSED"
            verdict = "met" if ratio <= self.target else missed
        figures = (str(self.ours), str(self.theirs), shown, target)
        return (self.case, self.beside, *figures, verdict, self.answers)


def markdown_table(lines: list[tuple[str, ...]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    rule = tuple("-" * width for width in widths)
    return "\n".join(
        "| {} |".format(
            " | ".join(
                cell.rjust(width) if index in RIGHT_ALIGNED else cell.ljust(width)
                for index, (cell, width) in enumerate(zip(line, widths, strict=True))
            )
        )
        for line in (lines[0], rule, *lines[1:])
    )


@dataclass
class Report:
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def add(self, row: Row) -> None:
        self.rows.append(row)
        print(f"  {row.ours} beside {row.theirs}: {row.beside}", file=sys.stderr)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    @contextmanager
    def catching_failure(self, what: str) -> Iterator[None]:
        """Records a failure and carries on, so that it doesn't cost the rest of a long run."""
        try:
            yield
        except subprocess.CalledProcessError as error:
            self.failures.append(f"{what}: {error.stderr.strip()}")
        except (MeasurementError, psycopg2.Error) as error:
            # This is how Ctrl-C comes back from a running query.
            if "due to user request" in str(error):
                raise KeyboardInterrupt from error
            self.failures.append(f"{what}: {str(error).strip()}")

    def render(self) -> str:
        table = markdown_table([HEADINGS, *(row.cells() for row in self.rows)])
        failures = [f"FAILED {failure}" for failure in self.failures]
        return "\n".join(["", *([table, ""] if self.rows else []), *self.notes, *failures])
