"""The learned tables, and what the estimator makes of a query."""

from workbench.job import Job, Row
from workbench.sql import options

STATUS = """
    SELECT to_json(s) AS status, extract(epoch FROM now() - learned_at)::float8 AS age
    FROM ufl_qa.status s ORDER BY relation::text"""

# A filter on common values of two columns, for want of a query of the user's own.
EXAMPLE = """
    SELECT format('%I = %L', s.attname, (s.most_common_vals::text::text[])[2]) AS test
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      JOIN pg_stats s ON (s.schemaname, s.tablename) = (n.nspname, c.relname)
      JOIN pg_attribute a ON (a.attrelid, a.attname) = (c.oid, s.attname)
    WHERE c.oid = {table}::regclass AND cardinality(s.most_common_freqs) > 1
      AND s.most_common_elems IS NULL AND NOT s.inherited
    ORDER BY s.n_distinct < 0, s.n_distinct, a.attnum LIMIT 2"""


def example(job: Job, table: str) -> Row:
    tests = " AND ".join(row["test"] for row in job.look_up(EXAMPLE, table=table))
    return {"query": f"SELECT * FROM {table}" + (tests and f"\nWHERE {tests}")}


def status(job: Job) -> Row:
    return {"tables": [{**row["status"], "age": row["age"]} for row in job.rows(STATUS)]}


def learn(job: Job, table: str) -> Row:
    job.report(f"Learning {table}")
    job.rows("SELECT relation, state FROM ufl_qa.learn({table})", table=table)
    return {}


def plan(job: Job, query: str, params: list[str], actual: bool) -> Row:
    given = options(params=params or None, actual=actual)
    pattern = "SELECT * FROM ufl_qa.explain({query}{options})"
    return {"nodes": job.rows(pattern, query=query, options=given)}


def members(job: Job, query: str, params: list[str]) -> Row:
    pattern = "SELECT * FROM ufl_qa.estimates({query}{options})"
    return {"members": job.rows(pattern, query=query, options=options(params=params or None))}


def count(job: Job, query: str, params: list[str], max_error: float | None = None) -> Row:
    given = options(params=params or None, max_error=max_error)
    pattern = "SELECT * FROM ufl_qa.count_detail({query}{options})"
    return job.row(pattern, query=query, options=given)
