"""The query of cofactor_sql needs neither the extension nor the join."""

from fractions import Fraction


def test_it_sums_a_join_of_ten_billion_rows_without_the_extension(db):
    db.run("CREATE TABLE t AS SELECT i % 10 AS k, i / 10 AS x FROM generate_series(0, 9999) i")
    query = db.value("""SELECT ufl_qa.cofactor_sql(
        'SELECT a.x AS a, b.x AS b, c.x AS c FROM t a JOIN t b USING (k) JOIN t c USING (k)')""")
    db.run("DROP EXTENSION ufl_qa; SET jit = off; SET search_path = ''")
    sums = {frozenset(row[:2]): row[2] for row in db.run(query)}
    assert sums[frozenset(["(intercept)"])] == 10 * 1000**3
    assert sums[frozenset("a")] == 10 * 1000**2 * sum(x * x for x in range(1000))
    assert sums[frozenset("ac")] == 10 * 1000 * sum(range(1000)) ** 2


def test_conditions_that_cannot_fail_leave_a_left_join_factorized(db):
    db.run("CREATE TABLE t AS SELECT 1 AS k, i::numeric AS x FROM generate_series(1, 3000) i")
    matrix = db.value("""SELECT ufl_qa.cofactors(method => 'sql', source => $$
        SELECT a.x AS a, b.x AS b, c.x AS c FROM t a LEFT JOIN t b USING (k)
        LEFT JOIN (SELECT k, coalesce(x, 0) AS x FROM t) c USING (k)
        WHERE coalesce(b.x, 0) > 1000 AND c.x <= 2500$$)::text::json""")
    assert matrix["rows"]["used"] == 3000 * 2000 * 2500


def test_it_keeps_thirty_digits_of_a_float(db):
    for number in (5e-324, 1e-300, -1e-5, 2**-9, 0.1, -7.3, 1e15 + 0.125, 4e18, 1e308):
        query = db.value("SELECT ufl_qa.cofactor_sql(%s)", f"SELECT '{number!r}'::float8 AS x")
        value = db.value(f"SELECT value FROM ({query}) sums WHERE degree = 1")
        assert abs(Fraction(value) / Fraction(number) - 1) < 1e-29, number
