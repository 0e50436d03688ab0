"""Every flavour gives the matrix of the flat join, whatever the schema, the data and the query.

JOIN_SEEDS=100-999 draws other schemas, or more. A failure prints a script that repeats it.
"""

import math
import os
from collections import Counter
from random import Random

import psycopg2
import pytest

from server.joins import flat
from server.joins.query import Case, Drawer
from server.joins.schema import PRELUDE, draw_schema, literal
from server.session import Session

METHODS = ("streamed", "materialized", "sql")
FIRST_SEED, LAST_SEED = map(int, os.environ.get("JOIN_SEEDS", "0-29").split("-"))
CASES_PER_SCHEMA = 10
SEEDS_PER_TEST = 10
LOG_OF_ZERO = "cannot take logarithm of zero"
SERIAL = "SET max_parallel_workers_per_gather = 0"
PARALLEL = "SET max_parallel_workers_per_gather = 1; SET parallel_setup_cost = 0"


def call(case: Case, method: str) -> str:
    """A query for each group's key and matrix."""
    pairs = ",".join(f'"{first}:{second}"' for first, second in case.interactions)
    options = f"interactions => '{{{pairs}}}', weights => {literal(case.weights)}"
    options += f", method => '{method}'"
    source = f"$source${case.source}$source$"
    if not case.group_by:
        return f"SELECT '{{}}', ufl_qa.cofactors({source}, {options})"
    return f"SELECT * FROM ufl_qa.cofactors_by({source}, '{{{','.join(case.group_by)}}}', {options})"


def computed(db: Session, query: str) -> dict[str, flat.Matrix]:
    groups = {}
    for key, rows, cells in db.run(f"""
        WITH groups (key, matrix) AS MATERIALIZED ({query})
        SELECT key::text, matrix::text::json -> 'rows',
               (SELECT json_agg(cell) FROM ufl_qa.cofactor_table(matrix) cell)
        FROM groups"""):
        assert key not in groups
        values = {(cell["row_term"], cell["column_term"]): cell["value"] for cell in cells}
        groups[key] = flat.Matrix(rows["used"], rows["dropped"], values)
    return groups


def assert_same(found: flat.Matrix, expected: flat.Matrix) -> None:
    assert (found.rows_used, found.rows_dropped) == (expected.rows_used, expected.rows_dropped)
    levels = [
        {row for (row, column), value in cells.items() if row == column and "=" in row and counts(value)}
        for cells, counts in ((found.cells, lambda _: True), (expected.cells, bool))
    ]
    assert levels[0] == levels[1]
    for row, column in found.cells.keys() | expected.cells.keys():
        scale = math.sqrt(expected.cells.get((row, row), 0) * expected.cells.get((column, column), 0))
        gap = abs(found.cells.get((row, column), 0) - expected.cells.get((row, column), 0))
        assert gap <= 1e-12 * scale + 1e-20, (row, column)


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
    if not any(matrix.rows_used + matrix.rows_dropped for matrix in expected.values()):
        # When one side of a join is empty, PostgreSQL may never run a subquery that must fail.
        allowed = [LOG_OF_ZERO] if ".p) AS x" in case.views + case.source else []
    db.run(workers)
    for method in METHODS:
        try:
            found = computed(db, call(case, method))
        except psycopg2.Error as error:
            assert error.diag.message_primary in allowed, method
            continue
        assert not faults, method
        assert found.keys() == expected.keys(), method
        for key, matrix in found.items():
            assert_same(matrix, expected[key])
    if faults:
        return "refused"
    return "summed" if any(matrix.rows_used for matrix in expected.values()) else "empty"


@pytest.mark.parametrize("first", range(FIRST_SEED, LAST_SEED + 1, SEEDS_PER_TEST))
def test_every_flavour_gives_the_matrix_of_the_flat_join(db, first):
    db.run(f"{PRELUDE} SET jit = off; SET client_min_messages = warning")
    outcomes: Counter[str] = Counter()
    for seed in range(first, min(first + SEEDS_PER_TEST, LAST_SEED + 1)):
        rng = Random(seed)
        schema = draw_schema(rng)
        db.run(schema.script)
        for number in range(CASES_PER_SCHEMA):
            case = Drawer(rng, schema, number).case()
            workers = PARALLEL if rng.random() < 0.25 else SERIAL
            try:
                outcomes[check(db, case, workers)] += 1
            except Exception as error:
                script = f"{PRELUDE}{schema.script}\n{case.views}{workers};"
                error.add_note(f"Seed {seed}:{script}\n{call(case, 'streamed')};")
                raise
    print(dict(outcomes))
    # A drawer whose joins were mostly empty or refused would pass, and prove nothing.
    assert outcomes["summed"] > outcomes.total() / 3, outcomes
