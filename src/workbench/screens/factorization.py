"""The join tree, the factorized view, the cofactor matrix and the SQL flavour."""

from workbench.job import Job, Row
from workbench.screens.models import Matrix
from workbench.sql import options

PAGE = 8
MOST_TERMS = 60

# The last test leaves out a term whose spread float8 can't tell from its mean.
COFACTORS = """
    WITH cells AS (SELECT * FROM ufl_qa.cofactor_table({matrix}) WITH ORDINALITY),
    terms AS (
      SELECT s.column_term AS term, s.ordinality AS place, n.value AS n, s.value AS sum,
             q.value AS squares, q.value - s.value / n.value * s.value AS scatter
      FROM cells n JOIN cells s ON s.row_term = n.row_term
        JOIN cells q ON (q.row_term, q.column_term) = (s.column_term, s.column_term)
      WHERE n.ordinality = 1 AND n.value > 0 AND s.ordinality <= {most})
    SELECT row_term, column_term, value,
           CASE WHEN a.scatter > 1e-11 * a.squares AND b.scatter > 1e-11 * b.squares THEN
             (value - a.sum / a.n * b.sum) / sqrt(a.scatter) / sqrt(b.scatter) END AS correlation
    FROM cells JOIN terms a ON a.term = row_term JOIN terms b ON b.term = column_term
    ORDER BY a.place, b.place"""


def tree(job: Job, source: str) -> Row:
    return {"inputs": job.rows("SELECT * FROM ufl_qa.explain_join({source})", source=source)}


def level(job: Job, source: str, path: list[int], skip: int = 0) -> Row:
    piece, *children = job.rows(
        "SELECT * FROM ufl_qa.factorized_view({source}, {path}{page})",
        source=source,
        path=path,
        page=options(skip=skip or None, take=max(PAGE, min(4 * skip, 200))),
    )
    return {"piece": piece, "children": children}


def cofactors(job: Job, matrix: str) -> Row:
    kept = job.database.kept(matrix, Matrix)
    cells = job.rows(COFACTORS, matrix=kept.variable, most=MOST_TERMS)
    return {"cells": cells, "terms": len(kept.terms)}


def flavour(job: Job, source: str, exclude: list[str]) -> Row:
    parts = {"source": source, "options": options(exclude=exclude or None)}
    steps = job.rows("SELECT * FROM ufl_qa.cofactor_steps({source}{options})", **parts)
    whole = job.row("SELECT ufl_qa.cofactor_sql({source}{options}) AS query", **parts)
    return {"steps": steps, **whole}
