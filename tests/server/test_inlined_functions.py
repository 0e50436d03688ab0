"""The planner inlines an SQL function in FROM, and so reads tables that the query never names."""

import psycopg2.errors
import pytest


@pytest.mark.parametrize(
    "call",
    [
        "approx_count('SELECT salary FROM everyone() WHERE grade = 7')",
        "fit_regression('SELECT salary, grade FROM everyone()', 'salary')",
        """fit_regression('SELECT salary, grade FROM everyone()
                           JOIN generate_series(1, 9) grade USING (grade)', 'salary')""",
    ],
)
def test_grants_hold_inside_an_inlined_function(db, connect, call):
    db.run(
        """CREATE TABLE staff AS
           SELECT i AS salary, i % 10 AS grade FROM generate_series(1, 50000) i;
           CREATE FUNCTION everyone() RETURNS SETOF staff LANGUAGE sql STABLE AS 'TABLE staff';
           CREATE ROLE visitor LOGIN; GRANT SELECT (grade) ON staff TO visitor;
           ANALYZE staff; SELECT ufl_qa.learn('staff')"""
    )
    visitor = connect(user="visitor")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        visitor.run(f"SELECT {call}")
    db.run("GRANT SELECT ON staff TO visitor")
    assert visitor.run(f"SELECT {call}")
