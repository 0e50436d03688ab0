"""Rows for the plot. Every row of the join has the same chance, however large the join is."""

import math
from dataclasses import replace

from workbench.job import Job, Row
from workbench.screens.models import Matrix
from workbench.sql import Code, fill, identifier, listed

ROWS = 400
MOST_JOINED = 2_000_000
# The rows to leave in each input. Fewer make a coarser sample, so they are the later resort.
FLOORS = (10_000, 1000, 100, 10)

SAMPLE = """
    SELECT coalesce(jsonb_agg(sample.*), '[]')::text AS sample
    FROM (SELECT * FROM (SELECT {columns} FROM (
    {query}) source) used WHERE used.* IS NOT NULL AND random() < {share}{thinning}
    ORDER BY random() LIMIT {rows}) sample"""
# For the sake of its column, the planner tests this as it reads that column's table.
THIN = "AND CASE WHEN {column} IS NOT NULL THEN random() END < {share}"
INPUTS = """SELECT string_to_array(variables, ', ') AS names, rows_joined AS rows
            FROM ufl_qa.explain_join({source}, {columns}) ORDER BY rows_joined DESC"""


def rounded(share: float) -> float:
    return float(f"{share:.2g}")


def thinning_of(job: Job, matrix: Matrix) -> dict[str, float]:
    """The share to keep of each larger input before the join, by one of its columns."""
    if matrix.rows <= MOST_JOINED:
        return {}
    sizes: dict[str, int] = {}
    for one in job.look_up(INPUTS, source=matrix.source.text, columns=matrix.columns):
        if own := [name for name in one["names"] or [] if name in matrix.columns]:
            sizes[own[-1]] = int(one["rows"] or 1)
    shares = dict.fromkeys(sizes, 1.0)
    for floor in FLOORS:
        for name, size in sizes.items():
            needed = MOST_JOINED / (matrix.rows * math.prod(shares.values()))
            shares[name] = min(shares[name], max(shares[name] * needed, floor / size))
    return {name: rounded(share) for name, share in shares.items() if rounded(share) < 1}


def sample(job: Job, matrix: str) -> Row:
    kept = job.database.kept(matrix, Matrix)
    shares = thinning_of(job, kept)
    tests = (fill(THIN, {"column": identifier(n), "share": share}) for n, share in shares.items())
    variable = job.variable(
        SAMPLE,
        columns=listed(map(identifier, kept.columns)),
        query=kept.source.query,
        share=rounded(min(1, 2 * ROWS / max(1, kept.rows * math.prod(shares.values())))),
        thinning=Code("".join(f"\n  {test}" for test in tests)),
        rows=ROWS,
    )
    return {"key": job.database.keep(replace(variable, resident=True), len(variable.value))}
