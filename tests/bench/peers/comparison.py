"""Times peers beside us on the same rows, and checks that their answers are ours."""

import math
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bench.database import Database
from bench.peers.duckdb import DuckDb
from bench.peers.madlib import Madlib
from bench.problem import Problem, column_types
from bench.report import Figure, Row
from bench.run import Run
from workbench.peers.agreement import Coefficient, digits_in_common
from workbench.peers.design import INTERCEPT, MeasurementError, spell_out
from workbench.peers.exported import RWithExport
from workbench.peers.peer import Answer, Peer, Task
from workbench.peers.sums import SqlSums

# Most peers add uncentred products in doubles, which loses digits as the rows grow.
LEAST_DIGITS = 4
DIGITS_OF_SUMS = 12
TWICE_AS_FAST = 0.5
USUAL_PEERS = (SqlSums(), RWithExport(), DuckDb(), Madlib())


def usable(run: Run, peers: Sequence[Peer]) -> list[Peer]:
    """Those that the options ask for and that are installed."""
    asked = [peer for peer in peers if peer.key in run.options.peers]
    for peer in asked:
        if not peer.installed():
            run.report.note(f"Not installed, so left out: {peer.key}.")
    return [peer for peer in asked if peer.installed()]


def answer_in_time(peer: Peer, task: Task) -> Answer | None:
    try:
        return peer.fit(task)
    except (TimeoutError, subprocess.TimeoutExpired):
        # The server goes on with an export whose client was killed.
        task.db.run(
            """SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
               WHERE datname = current_database() AND pid <> pg_backend_pid()"""
        )
        return None


def judge(answer: Answer, expected: Sequence[Coefficient]) -> str:
    """Says how far a peer agrees with us, and raises if its own rounding can't be the reason."""
    digits = digits_in_common(expected, answer.coefficients)
    if digits >= LEAST_DIGITS:
        return f"{digits} digits agree"
    if digits >= DIGITS_OF_SUMS - math.log10(answer.condition):
        return f"only {digits} digits: its sums are ill-conditioned"
    raise MeasurementError(f"its coefficients share only {digits} digits with ours")


def compare_with_peers(
    run: Run, db: Database, problem: Problem, peers: Sequence[Peer] = USUAL_PEERS
) -> None:
    if not (peers := usable(run, peers)):
        return
    (our_time,) = db.medians([problem.fit()], run.options.runs)
    rows = db.run(problem.fit())
    ours = {
        term: Coefficient(value, error or 0) for term, value, error in rows if value is not None
    }
    if len(ours) < len(rows):
        run.report.note(
            f"{problem.case}: aliased terms, left out of all fits: {len(rows) - len(ours)}."
        )
    kept = {term: term in ours for term, _, _ in rows}
    design = spell_out(db, problem.source, problem.label, column_types(db, problem.source), kept)
    expected = [ours[term] for term in (INTERCEPT, *design.terms)]
    with tempfile.TemporaryDirectory(prefix="ufl_qa_bench.") as folder:
        task = Task(db, design, Path(folder), run.options.peer_limit, run.options.runs)
        for peer in peers:
            with run.report.catching_failure(f"{problem.case}, {peer.title}"):
                answer = answer_in_time(peer, task)
                time = (
                    Figure(answer.seconds)
                    if answer
                    else Figure(run.options.peer_limit, cut_off=True)
                )
                verdict = judge(answer, expected) if answer else "cut off"
                run.report.add(
                    Row(problem.case, peer.title, our_time, time, TWICE_AS_FAST, verdict)
                )
