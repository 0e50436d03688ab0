"""Every flavour gives the matrix of the flat join, whatever the schema, the data and the query.

JOIN_SEEDS=100-999 draws other schemas, or more. A failure prints a script that repeats it.
"""

import math
import os
from collections import Counter
from random import Random

import psycopg2

from server.joins import flat
from server.joins.query import Case, Drawer
from server.joins.schema import PRELUDE, draw_schema, literal
from server.session import Session

METHODS = ("streamed", "materialized", "sql")
FIRST_SEED, LAST_SEED = map(int, os.environ.get("JOIN_SEEDS", "0-79").split("-"))
CASES_PER_SCHEMA = 10
LOG_OF_ZERO = "cannot take logarithm of zero"
SERIAL = "SET max_parallel_workers_per_gather = 0; SET joins.leader = 0"
PARALLEL = """SET max_parallel_workers_per_gather = 1; SET parallel_setup_cost = 0;
    SELECT set_config('joins.leader', pg_backend_pid()::text, false)"""


def call(case: Case, method: str) -> str:
    """A query for each group's key and matrix."""
    pairs = ",".join(f'"{first}:{second}"' for first, second in case.interactions)
    options = f"interactions => '{{{pairs}}}', weights => {literal(case.weights)}"
    options += f", method => '{method}'"
    source = f"$source${case.source}$source$"
    if not case.group_by:
        return f"SELECT '{{}}', ufl_qa.cofactors({source}, {options})"
    group_by = ",".join(case.group_by)
    return f"SELECT * FROM ufl_qa.cofactors_by({source}, '{{{group_by}}}', {options})"


def computed(db: Session, query: str) -> dict[str, flat.Matrix]:
    groups = {}
    for key, matrix, cells in db.run(f"""
        WITH groups (key, matrix) AS MATERIALIZED ({query})
        SELECT key::text, matrix::text::json,
               (SELECT json_agg(cell) FROM ufl_qa.cofactor_table(matrix) cell)
        FROM groups"""):
        assert key not in groups
        values = {(cell["row_term"], cell["column_term"]): cell["value"] for cell in cells}
        noise = max((term["noise"] for term in matrix["terms"]), default=0)
        rows = matrix["rows"]
        plain = noise > 1e-20 * max(values.values())
        groups[key] = flat.Matrix(rows["used"], rows["dropped"], values, plain)
    return groups


def assert_same(found: flat.Matrix, expected: flat.Matrix) -> None:
    assert (found.rows_used, found.rows_dropped) == (expected.rows_used, expected.rows_dropped)
    squares = {row: value for (row, column), value in expected.cells.items() if row == column}
    levels = {term for term, value in squares.items() if "=" in term and value > 0}
    assert {row for row, _ in found.cells if "=" in row} == levels
    for row, column in found.cells.keys() | expected.cells.keys():
        scale = math.sqrt(squares.get(row, 0) * squares.get(column, 0))
        gap = abs(found.cells.get((row, column), 0) - expected.cells.get((row, column), 0))
        assert gap <= 1e-12 * scale + 1e-20, (row, column)


def assert_same_rows(db: Session, case: Case, rows: int) -> None:
    assert db.value("SELECT max(join_rows) FROM ufl_qa.explain_join(%s)", case.source) == rows
    view = db.column("SELECT rows FROM ufl_qa.factorized_view(%s)", case.source)
    assert view[0] == sum(view[1:]) == rows


def check(db: Session, case: Case, workers: str) -> str:
    """Holds each flavour to the flat join, and says what kind of case that was."""
    db.run(f"{case.views} {SERIAL}")
    try:
        if not flat.load(db, case):
            return "too large"
    except (psycopg2.DataError, psycopg2.NotSupportedError) as error:
        assert LOG_OF_ZERO in str(error) or "FULL JOIN is only supported" in str(error)
        return "fails when flat"
    faults = flat.faults(db, case)
    expected = flat.matrices(db, case)
    allowed = faults
    if rows := sum(matrix.rows_used + matrix.rows_dropped for matrix in expected.values()):
        assert_same_rows(db, case, rows)
    else:
        # When one side of a join is empty, PostgreSQL may never run a subquery that must fail.
        allowed = [LOG_OF_ZERO] if ".p) AS x" in case.views + case.source else []

    outcome = "summed" if any(matrix.rows_used for matrix in expected.values()) else "empty"
    for method in METHODS:
        db.run(workers if method == "streamed" else SERIAL)
        try:
            found = computed(db, call(case, method))
        except psycopg2.Error as error:
            assert error.diag.message_primary in allowed, method
            outcome = "refused"
            continue
        assert not faults, method
        assert found.keys() == expected.keys(), method
        for key, matrix in found.items():
            assert_same(matrix, expected[key])
            outcome = "summed in plain doubles" if matrix.in_plain_doubles else outcome
    return outcome


def test_every_flavour_gives_the_matrix_of_the_flat_join(db):
    db.run(f"{PRELUDE} SET jit = off; SET client_min_messages = warning")
    db.run("SET ufl_qa.precise_matrices = off")  # As a fit sums.
    outcomes: Counter[str] = Counter()
    for seed in range(FIRST_SEED, LAST_SEED + 1):
        rng = Random(seed)
        schema = draw_schema(rng)
        db.run(schema.script)
        for number in range(CASES_PER_SCHEMA):
            case = Drawer(rng, schema, number).case()
            workers = PARALLEL if schema.shared or rng.random() < 0.15 else SERIAL
            try:
                outcomes[check(db, case, workers)] += 1
            except Exception as error:
                script = f"{PRELUDE}{schema.script}\n{case.views}{workers};"
                error.add_note(f"Seed {seed}:{script}\n{call(case, 'streamed')};")
                raise
    print(dict(outcomes))
    # A drawer whose joins were mostly empty or refused would pass, and prove nothing.
    if outcomes.total() >= 800:
        assert outcomes["summed"] > outcomes.total() / 3, outcomes
        assert outcomes["summed in plain doubles"] > outcomes.total() / 50, outcomes
        assert outcomes["refused"] > 0, outcomes
