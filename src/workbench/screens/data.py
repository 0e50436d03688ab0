"""The tables, a query's columns and first rows, and loading a CSV file."""

import re
from collections import Counter
from pathlib import PurePath

from psycopg2.extensions import new_type, register_type

from workbench.csv_files.reading import read_table
from workbench.csv_files.values import Conventions, convert, lookalikes
from workbench.csv_files.writing import for_copy
from workbench.errors import RefusalError
from workbench.job import Job, Row
from workbench.source import Source
from workbench.sql import Code, fill, identifier, listed

MOST_UPLOAD_BYTES = 32 << 20
MANY_LEVELS = 100
MANY_NULLS = 0.2
PREVIEW = "SELECT * FROM (\n{query}) source LIMIT 8"

TABLES = """
    SELECT c.oid AS id, c.oid::regclass::text AS name, c.relkind = 'v' AS is_view,
           nullif(c.reltuples, -1)::bigint AS rows,
           (SELECT json_agg(json_build_object(
                     'name', a.attname, 'type', format_type(a.atttypid, a.atttypmod),
                     'is_key', EXISTS (SELECT FROM pg_constraint k WHERE k.conrelid = c.oid
                                       AND k.contype IN ('p', 'f') AND a.attnum = ANY (k.conkey)))
                   ORDER BY a.attnum)
            FROM pg_attribute a
            WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
              AND has_column_privilege(c.oid, a.attnum, 'SELECT')) AS columns
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND c.relnatts > 0
      AND n.nspname !~ '^(pg_|information_schema$|ufl_qa$)'
      AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
    ORDER BY 2"""

# Without a declared key, a name that several tables have and the query shows once is one.
TRAITS = """
    WITH c AS (SELECT * FROM ufl_qa.source_columns({source}) WITH ORDINALITY),
    known AS (
      SELECT a.attrelid, a.attnum, a.attname,
             count(*) OVER names > 1 AND count(c.name) OVER names = 1 OR EXISTS (
               SELECT FROM pg_constraint k WHERE k.conrelid = a.attrelid
                 AND k.contype IN ('p', 'f') AND a.attnum = ANY (k.conkey)) AS is_key
      FROM pg_attribute a
        LEFT JOIN (SELECT relation, attnum, min(name) AS name FROM c GROUP BY 1, 2) c
          ON (c.relation, c.attnum) = (a.attrelid, a.attnum)
      WHERE a.attrelid IN (SELECT relation FROM c) AND a.attnum > 0
      WINDOW names AS (PARTITION BY a.attname))
    SELECT k.is_key AND k.attname = c.name AS is_key, s.levels, s.nulls
    FROM c LEFT JOIN known k ON (k.attrelid, k.attnum) = (c.relation, c.attnum), LATERAL (
      SELECT max(greatest(s.n_distinct, -s.n_distinct * t.reltuples)) AS levels,
             max(s.null_frac) AS nulls
      FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace
        JOIN pg_stats s ON (s.schemaname, s.tablename) = (n.nspname, t.relname)
      WHERE t.oid = c.relation AND s.attname = k.attname) s
    ORDER BY c.ordinality"""


def tables(job: Job) -> Row:
    (session,) = job.look_up("SELECT current_user AS role, current_database() AS database")
    return {**session, "tables": job.look_up(TABLES), "most_upload_bytes": MOST_UPLOAD_BYTES}


def why_left_out(column: Row, traits: Row) -> str | None:
    """Why a column is seldom wanted in a model. The user has the last word."""
    if traits["is_key"] or re.search(r"(^|_)(id|ID)$|[a-z]Id$", column["name"]):
        return "a key"
    if column["counts_as"] == "levels" and (traits["levels"] or 0) > MANY_LEVELS:
        return "many levels"
    # The matrix drops each row that lacks any of its columns.
    return f"{traits['nulls']:.0%} NULL" if (traits["nulls"] or 0) > MANY_NULLS else None


def source(job: Job, source: str) -> Row:
    columns = Source.read(job, source).columns
    names = Counter(column["name"] for column in columns)
    for column, traits in zip(columns, job.look_up(TRAITS, source=source), strict=True):
        unusable = "named twice" if names[column["name"]] > 1 else None
        unusable = unusable if column["counts_as"] else "neither number nor level"
        column |= {"usable": not unusable, "left_out": unusable or why_left_out(column, traits)}
    return {"source": source, "columns": columns}


def preview(job: Job, source: str) -> Row:
    """The first rows, each value as psql would print it."""
    read = Source.read(job, source)
    job.show(PREVIEW, {"query": read.query})
    with job.cursor() as cursor:
        if types := tuple(column["type_id"] for column in read.columns):
            register_type(new_type(types, "AS_TEXT", lambda text, _: text), cursor)
        cursor.execute(fill(PREVIEW, {"query": read.query}))
        return {"rows": cursor.fetchall()}


def is_taken(job: Job, name: str) -> bool:
    """In any schema on the search path, of which CREATE TABLE looks only at the first."""
    query = "SELECT to_regclass({name}) IS NOT NULL AS taken"
    return bool(job.look_up(query, name=str(identifier(name)))[0]["taken"])


def load(job: Job, content: bytes, file: str, table: str = "", **conventions: str) -> Row:
    name = table.strip() or re.sub(r"\W+", "_", PurePath(file).stem.lower())
    if not name:
        raise RefusalError("the new table needs a name")
    if is_taken(job, name):
        raise RefusalError(f'relation "{name}" already exists', "Give the new table another name.")
    read = read_table(content, job.report)
    columns = convert(read, Conventions(**conventions), job.report)
    job.report("Loading the rows")
    parts = {"table": identifier(name)}
    declared = (Code(f"{identifier(column.name)} {column.type}") for column in columns)
    job.rows("CREATE TABLE {table} ({columns})", columns=listed(declared), **parts)
    rows = for_copy(column.values for column in columns)
    job.copy_in(fill("COPY {table} FROM STDIN (NULL '')", parts), rows)
    job.statements.append("-- The rows go in by COPY, as \\copy would send those of a clean file.")
    job.rows("ANALYZE {table}", **parts)
    (made,) = job.look_up("SELECT {name}::regclass::oid AS id", name=str(parts["table"]))
    notes = [*read.notes, *lookalikes(columns)]
    return {**made, "name": name, "rows": len(read.lines), "notes": notes}
