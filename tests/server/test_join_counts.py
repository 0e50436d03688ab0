"""Exact counts of joins, which the engine takes from the executor where it can."""

import psycopg2.errors
import pytest

DETAIL = "SELECT estimate, exact FROM ufl_qa.count_detail(%s, %s::text[], time_limit => '20 s')"


@pytest.fixture(autouse=True)
def tables(db):
    db.run(
        """CREATE TABLE visits AS
           SELECT i AS id, nullif(i % 1000, 7) AS person, (i % 50)::text AS page, i % 3 AS kind
           FROM generate_series(1, 30000) i;
           CREATE TABLE orders AS
           SELECT i AS id, (i % 1500)::numeric AS person, (i % 70)::text AS page, i % 1500 AS amount
           FROM generate_series(1, 6000) i;
           CREATE VIEW small_orders AS SELECT * FROM orders WHERE amount < 600;
           ANALYZE visits, orders"""
    )


@pytest.mark.parametrize(
    "source",
    [
        "visits JOIN orders USING (person)",
        "visits JOIN small_orders USING (person, page) WHERE kind = 1",
        "visits LEFT JOIN orders USING (person)",
        "visits v LEFT JOIN small_orders o USING (person) WHERE o.id IS NULL",
        "visits FULL JOIN orders USING (person)",
        "visits v WHERE EXISTS (SELECT FROM small_orders WHERE person = v.person)",
        "visits v WHERE NOT EXISTS (SELECT FROM small_orders WHERE person = v.person)",
        "visits v WHERE person NOT IN (SELECT person FROM small_orders)",
        "visits v JOIN orders o USING (person) WHERE v.id < o.id",
        "visits v JOIN orders o USING (person) JOIN orders p ON p.id = v.id AND p.page = o.page",
        "visits JOIN (SELECT DISTINCT page FROM orders) pages USING (page), generate_series(1, 3)",
        "visits JOIN orders USING (person) WHERE current_user = ''",
        "visits JOIN orders USING (person) LIMIT 77",
    ],
)
@pytest.mark.parametrize("output", ["1", "count(*)"])
def test_the_count_is_the_servers(db, source, output):
    query = f"SELECT {output} FROM {source}"
    truth = db.value(f"SELECT count(*) FROM ({query}) q" if output == "1" else query)
    assert db.run(DETAIL, query, []) == [(truth, True)]


def test_a_join_too_large_to_build_is_counted_with_its_parameters(db):
    query = """SELECT * FROM visits a JOIN visits b USING (kind) JOIN visits c USING (kind)
               WHERE kind = ANY ($1) AND b.page <> $2 AND c.id <= (SELECT $3::integer)"""
    assert db.run(DETAIL, query, ["{0,1}", "9", "300"]) == [(2 * 10000 * 9800 * 100, True)]
    assert db.run(DETAIL, query, ["{0,1}", None, "300"]) == [(0, True)]


def test_a_count_past_bigint_is_an_error(db):
    with pytest.raises(psycopg2.errors.NumericValueOutOfRange):
        db.run(DETAIL, "visits a, visits b, visits c, visits d, visits e", [])


def test_only_the_querys_own_errors_are_raised(db):
    joined = "SELECT count(100 / amount) FROM visits v JOIN orders ON v.person = amount"
    with pytest.raises(psycopg2.errors.DivisionByZero):
        db.run(DETAIL, joined, [])
    joined += " WHERE v.id % 1000 > 0"
    assert db.run(DETAIL, joined, []) == [(db.value(joined), True)]


def test_past_the_memory_limit_the_executor_counts(db):
    db.run("CREATE TABLE many AS SELECT md5(i::text) AS key FROM generate_series(1, 100000) i")
    db.run("ANALYZE many; SET ufl_qa.memory_limit = '1MB'")
    assert db.run(DETAIL, "many a JOIN many b USING (key)", []) == [(100000, True)]


def test_row_security_holds_in_a_join(db, connect):
    db.run(
        """CREATE ROLE visitor LOGIN; GRANT SELECT ON visits TO visitor;
           ALTER TABLE visits ENABLE ROW LEVEL SECURITY;
           CREATE POLICY own ON visits USING (kind = 0)"""
    )
    assert connect(user="visitor").run(DETAIL, "visits a, visits b, visits c", []) == [
        (10000**3, True)
    ]
