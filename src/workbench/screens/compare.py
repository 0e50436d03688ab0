"""Times least squares on a model's features, from the tables: ours, and then each peer's."""

import tempfile
import time
from pathlib import Path

from workbench.job import Job, Row
from workbench.peers.agreement import Coefficient, digits_in_common
from workbench.peers.design import INTERCEPT, spell_out
from workbench.peers.exported import RWithExport, StatsmodelsWithExport
from workbench.peers.madlib import Madlib
from workbench.peers.peer import Peer, Task
from workbench.peers.sums import SqlSums
from workbench.screens.models import Model
from workbench.sql import fill, identifier, listed, options

PEERS = {peer.key: peer for peer in (SqlSums(), RWithExport(), StatsmodelsWithExport(), Madlib())}
OURS = """
    SELECT term, estimate, std_error
    FROM ufl_qa.coefficients(ufl_qa.fit({source}, {label}{options}))"""


def is_installed(job: Job, peer: Peer) -> bool:
    if isinstance(peer, Madlib):
        return bool(job.look_up("SELECT oid FROM pg_namespace WHERE nspname = 'madlib'"))
    return peer.installed()


def peers(job: Job) -> Row:
    described = [
        {"key": peer.key, "title": peer.title, "installed": is_installed(job, peer)}
        for peer in PEERS.values()
    ]
    return {"peers": described}


def fit_ours(job: Job, model: Model) -> list[Row]:
    chosen = options(features=model.features)
    return job.rows(OURS, source=model.matrix.source.text, label=model.label, options=chosen)


def time_ours(job: Job, model: str) -> Row:
    started = time.perf_counter()
    fit_ours(job, job.database.kept(model, Model))
    return {"seconds": time.perf_counter() - started}


def time_peer(job: Job, model: str, peer: str) -> Row:
    """Fits again first, so that the coefficients compared are those of one snapshot."""
    kept = job.database.kept(model, Model)
    source = kept.matrix.source
    ours = {row["term"]: row for row in fit_ours(job, kept)}
    names = [kept.label, *kept.features]
    parts = {"columns": listed(map(identifier, names)), "query": source.query}
    job.report("Finding the levels")
    design = spell_out(
        job,
        fill("SELECT {columns} FROM (\n{query}) source", parts),
        kept.label,
        {name: source.column(name)["type"] for name in names},
        {term: row["estimate"] is not None for term, row in ours.items()},
    )
    job.report("Summing over the flat join")
    with tempfile.TemporaryDirectory(prefix="ufl_qa_workbench.") as folder:
        answer = PEERS[peer].fit(Task(job, design, Path(folder), limit=None, runs=0))
    expected = [
        Coefficient(ours[term]["estimate"], ours[term]["std_error"] or 0)
        for term in (INTERCEPT, *design.terms)
    ]
    return {"seconds": answer.seconds, "digits": digits_in_common(expected, answer.coefficients)}
