"""ufl_qa.explain, and the switches that it reports."""

import psycopg2.errors
import pytest

CORRELATED = "SELECT * FROM pairs WHERE a = 7 AND b = 7"
ROWS = "node, stock_rows, learned_rows, actual_rows"


@pytest.fixture(autouse=True)
def tables(db):
    db.run(
        """CREATE TABLE pairs AS SELECT i AS id, i % 20 AS a, i % 20 AS b
           FROM generate_series(1, 8000) i;
           CREATE UNIQUE INDEX pairs_id ON pairs (id);
           CREATE TABLE plain AS SELECT generate_series(1, 10) AS k;
           ANALYZE; SELECT ufl_qa.learn('pairs')"""
    )


def explain(db, query, columns=ROWS):
    return db.run(f"SELECT {columns} FROM ufl_qa.explain(%s, actual => true)", query)


def test_three_counts_stand_side_by_side(db):
    assert db.run("SELECT * FROM ufl_qa.explain(%s, '{7}')", CORRELATED.replace("7", "$1")) == [
        (0, "Seq Scan on pairs", ["pairs"], 20, 400, None, None, "model", None)
    ]
    assert explain(db, CORRELATED) == [("Seq Scan on pairs", 20, 400, 400)]


def test_joins_and_subqueries_come_in_the_order_of_the_tree(db):
    db.run("SET enable_nestloop = off; SET enable_mergejoin = off")
    query = f"SELECT k, id, b FROM ({CORRELATED} OFFSET 0) s LEFT JOIN plain p ON k = a"
    assert explain(db, query, f"depth, relations, {ROWS}") == [
        (0, ["s", "p"], "Hash Left Join", 20, 400, 400),
        (1, ["pairs"], "Seq Scan on pairs", 20, 400, 400),
        (1, ["p"], "Seq Scan on plain p", 10, 10, 10),
    ]


def test_rows_are_those_of_one_loop_and_of_all_processes(db):
    db.run("SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_bitmapscan = off")
    inner = explain(db, "plain JOIN pairs ON id = k", f"{ROWS}, loops")[2]
    assert inner == ("Index Scan using pairs_id on pairs", 1, 1, 1, 10)
    db.run(
        """SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
           SET min_parallel_table_scan_size = 0"""
    )
    assert explain(db, CORRELATED) == [("Parallel Seq Scan on pairs", 20, 400, 400)]


def test_partitions_stand_under_their_parent(db):
    db.run(
        """CREATE TABLE parts (LIKE pairs) PARTITION BY RANGE (id);
           CREATE TABLE low PARTITION OF parts FOR VALUES FROM (1) TO (4001);
           CREATE TABLE high PARTITION OF parts DEFAULT;
           INSERT INTO parts TABLE pairs; ANALYZE parts; SELECT ufl_qa.learn('parts')"""
    )
    assert explain(db, CORRELATED.replace("pairs", "parts"), f"depth, {ROWS}") == [
        (0, "Append on parts", 20, 400, 400),
        (1, "Seq Scan on low parts", 10, 200, 200),
        (1, "Seq Scan on high parts", 10, 200, 200),
    ]


@pytest.mark.parametrize(
    ("before", "query", "reason"),
    [
        ("SELECT", "plain WHERE k > 3", "not learned"),
        ("SELECT", "pairs", "no filter"),
        ("SELECT", "pairs WHERE id = 5", "unique key"),
        ("SELECT", "pairs WHERE a < random()", "cannot read"),
        ("SELECT", "generate_series(1, 3)", "no plain scan"),
        ("SET ufl_qa.enable = false", CORRELATED, "enable is off"),
        ("SELECT ufl_qa.set_planner('pairs', false)", CORRELATED, "planner option"),
        ("TRUNCATE pairs", CORRELATED, "ufl_qa.status"),
        (
            """CREATE ROLE visitor; GRANT SELECT ON pairs TO visitor;
               ALTER TABLE pairs ENABLE ROW LEVEL SECURITY;
               CREATE POLICY most ON pairs USING (id > 5); SET ROLE visitor""",
            CORRELATED,
            "Row security",
        ),
    ],
)
def test_it_says_why_it_stood_aside(db, before, query, reason):
    db.run(before)
    ((source, given, same),) = explain(db, query, "source, reason, stock_rows = learned_rows")
    assert (source, same) == ("PostgreSQL", True)
    assert reason in given


def test_it_needs_the_rights_of_the_query_and_writes_nothing(db):
    db.run("CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM pairs; SELECT 1'")
    with pytest.raises(psycopg2.errors.ReadOnlySqlTransaction):
        explain(db, "SELECT wipe()")
    db.run("CREATE ROLE visitor; SET ROLE visitor")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        db.run("SELECT ufl_qa.explain(%s)", CORRELATED)
