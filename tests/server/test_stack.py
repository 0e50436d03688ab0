"""The members on arrays and Boolean queries, tuning, and observing, across sessions and roles."""

import random
import threading

import psycopg2.errors
import pytest

STACK = "SELECT estimate FROM ufl_qa.estimates(%s) WHERE member = 'stack'"
WEIGHTS = "SELECT weight FROM ufl_qa.estimates(%s) WHERE member <> 'stack'"
SEEN = "SELECT coalesce(sum(seen), 0) FROM ufl_qa.workloads('t')"
QUERIES = [f"SELECT * FROM t WHERE a < {i + 5} AND b > {i}" for i in range(40)]


@pytest.fixture
def owner(db, connect):
    db.run("CREATE ROLE owner LOGIN; GRANT CREATE ON SCHEMA public TO owner")
    session = connect(user="owner")
    session.run(
        """CREATE TABLE t WITH (autovacuum_enabled = off) AS
           SELECT i AS id, i % 50 AS a, i % 50 + i % 7 AS b, i % 5 AS secret
           FROM generate_series(1, 10000) i;
           ANALYZE t; SELECT ufl_qa.learn('t', sample_fraction => 0.05, clusters => 8)"""
    )
    return session


@pytest.fixture
def visitor(db, connect):
    db.run("CREATE ROLE visitor LOGIN")
    return connect(user="visitor")


def draw_clause(draw, depth):
    def some(least=1):
        return ",".join(draw.choices([*"0123456", "99", "NULL"], k=draw.randint(least, 3)))

    if depth == 0:
        return draw.choice(
            [
                f"items @> '{{{some(0)}}}'",
                f"'{{{some(0)}}}' <@ items",
                f"items && '{{{some(0)}}}'",
                f"'{{{some()}}}' && tags",
                f"{draw.randrange(8)} = ANY (items)",
                f"{draw.randrange(8)}::bigint <> ALL (items)",
                f"'{draw.randrange(8)}' = ANY (tags)",
                "items IS NULL",
                "yes",
                "maybe",
                f"n < {draw.randrange(9)}",
            ]
        )
    left, right = (draw_clause(draw, depth - 1) for _ in range(2))
    joined = f"({left}) {draw.choice(['AND', 'OR'])} ({right})"
    tests = ["IS NOT TRUE", "IS NOT FALSE", "IS FALSE"] + ["IS UNKNOWN", "IS NOT UNKNOWN"] * (
        depth == 1
    )
    return draw.choice([joined, joined, f"NOT ({joined})", f"({joined}) {draw.choice(tests)}"])


@pytest.fixture
def baskets(db):
    db.run(
        """SELECT setseed(0.5);
           CREATE TABLE t AS SELECT
             CASE WHEN random() < 0.9 THEN ARRAY(
               SELECT nullif(e, 7) FROM generate_series(0, 7) e WHERE random() < 0.1 + i % 3 / 5.0
             ) END AS items,
             ARRAY[i % 4, i % 6]::varchar[] AS tags, random() < 0.3 AS yes,
             CASE WHEN i % 5 > 0 THEN i % 3 = 0 END AS maybe, nullif(i % 9, 4) AS n
           FROM generate_series(1, 600) i;
           SELECT ufl_qa.learn('t', min_support => 1)"""
    )


def test_any_boolean_query_is_exact_on_a_table_held_whole(db, baskets):
    draw = random.Random(1)
    answered = 0
    for trial in range(400):
        query = f"SELECT * FROM t WHERE {draw_clause(draw, trial % 5)}"
        truth = db.value(f"SELECT count(*) FROM ({query}) q")
        answers = dict(db.run("SELECT member, estimate FROM ufl_qa.estimates(%s)", query))
        assert answers["stack"] == pytest.approx(truth), query
        assert answers["sample"] == pytest.approx(truth), query
        answered += answers["bayes_net"] is not None
    assert 300 < answered < 400  # Some have too many terms for any member but the sample.


def test_each_itemset_is_a_clause_with_its_true_count(db, baskets):
    itemsets = db.run("SELECT * FROM ufl_qa.itemsets('t') ORDER BY md5(items::text) LIMIT 200")
    assert len(itemsets) == 200
    for items, count in itemsets:
        assert db.value(f"SELECT count(*) FROM t WHERE {' AND '.join(items)}") == count


def test_a_key_leaves_the_budget_to_the_sets_beside_it(db):
    db.run(
        """CREATE TABLE t AS SELECT i AS id, ARRAY[i % 7, 7 + i % 11, 20 + i % 13] AS items
           FROM generate_series(1, 30000) i;
           SELECT ufl_qa.learn('t', '24kB')"""
    )
    query = "SELECT * FROM t WHERE items @> '{1,9}' AND NOT items && '{20,21}'"
    assert db.column(WEIGHTS, query)[5] == 1  # The sample holds every row.
    assert db.value(STACK, query) == pytest.approx(db.value(query.replace("*", "count(*)")))


def test_the_itemsets_of_matrices_are_clauses_too(db):
    db.run(
        """CREATE TABLE t AS SELECT ARRAY[[1, nullif(i % 2, 0)]] AS m FROM generate_series(1, 50) i;
           SELECT ufl_qa.learn('t')"""
    )
    itemsets = db.run("SELECT * FROM ufl_qa.itemsets('t')")
    assert 25 in [count for _, count in itemsets]
    for items, count in itemsets:
        assert db.value(f"SELECT count(*) FROM t WHERE {' AND '.join(items)}") == count


def test_planning_sees_new_rows_without_unpacking_their_long_arrays(db):
    db.run(
        """CREATE TABLE t WITH (autovacuum_enabled = off) AS
           SELECT i % 10 AS a, i % 20 AS b, '{}'::int[] AS parts FROM generate_series(1, 5000) i;
           ALTER TABLE t ALTER parts SET STORAGE EXTERNAL; ANALYZE t; SELECT ufl_qa.learn('t');
           INSERT INTO t SELECT 1, 2, array_fill(i, '{1000}') FROM generate_series(1, 1000) i"""
    )
    read = "SELECT pg_stat_get_xact_blocks_fetched(reltoastrelid) FROM pg_class WHERE relname = 't'"
    db.run("BEGIN")
    before = db.value(read)
    assert db.plan("SELECT * FROM t WHERE a = 1 AND b = 2")["Plan Rows"] > 500
    assert db.value(read) == before


def test_rare_elements_are_planned_as_rare_and_never_counted_by_the_model(db):
    db.run(
        """CREATE TABLE t AS SELECT ARRAY[i, i + 1] AS parts FROM generate_series(1, 40000) i;
           ANALYZE t; SELECT ufl_qa.learn('t')"""
    )
    query = "SELECT * FROM t WHERE parts && '{20000,30000,35000}'"
    assert db.plan(query)["Plan Rows"] == 6
    assert db.run("SELECT estimate, exact FROM ufl_qa.count_detail(%s)", query) == [(6, True)]


@pytest.mark.parametrize("loss", ["q_error", "squared"])
def test_tuned_weights_add_up_and_outlive_the_connection_and_analyze(owner, loss):
    def error():
        truths = [owner.value(query.replace("*", "count(*)")) for query in QUERIES]
        return sum(abs(owner.value(STACK, q) - t) for q, t in zip(QUERIES, truths, strict=True))

    before, learned = error(), owner.column(WEIGHTS, QUERIES[9])
    for part, seen in ((QUERIES[:10], 10), (QUERIES[10:], 40)):
        assert owner.value("SELECT seen FROM ufl_qa.tune(%s, 'w', %s)", part, loss) == seen
    assert owner.column(WEIGHTS, QUERIES[9]) == learned
    owner.run("ANALYZE t")
    owner.reconnect()
    owner.run("SET ufl_qa.workload = 'w'")
    tuned = owner.column(WEIGHTS, QUERIES[9])
    assert tuned != learned and min(tuned) >= 0 and sum(tuned) == pytest.approx(1)
    assert error() < before
    assert owner.plan(QUERIES[9])["Plan Rows"] == round(owner.value(STACK, QUERIES[9]))
    owner.run("SELECT ufl_qa.forget_workload('t', 'w')")
    assert owner.column(WEIGHTS, QUERIES[9]) == learned


@pytest.mark.parametrize("count", [10, 40])  # Counted one by one, and from one reading.
def test_future_rows_set_the_weights(owner, count):
    owner.run(
        """CREATE TABLE later AS SELECT y.b, x.a
           FROM (SELECT a FROM t LIMIT 50) x, (SELECT b FROM t LIMIT 350) y"""
    )
    owner.run("SELECT ufl_qa.tune(%s, loss => 'squared', future => 'later')", QUERIES[:count])
    assert owner.column(WEIGHTS, QUERIES[9])[0] > 0.99  # There, the columns are independent.


def test_workloads_stay_within_the_budget(owner):
    owner.run("SELECT ufl_qa.learn('t', budget => '16kB')")
    with pytest.raises(psycopg2.errors.ConfigurationLimitExceeded):
        for name in range(20):
            owner.run("SELECT ufl_qa.tune(%s, %s)", QUERIES[:2], str(name))
    assert owner.value(SEEN) > 0 and owner.value("SELECT bytes FROM ufl_qa.status") <= 16384
    owner.run("SELECT ufl_qa.forget('t')")
    assert owner.value(SEEN) == 0


# The settings that are turned off to get each kind of scan.
SCANS = {
    "Seq Scan": "enable_indexscan enable_bitmapscan",
    "Index Only Scan": "enable_seqscan enable_bitmapscan",
    "Index Scan": "enable_seqscan enable_bitmapscan enable_indexonlyscan",
    "Bitmap Heap Scan": "enable_seqscan enable_indexscan",
    "Gather": """enable_indexscan enable_bitmapscan
                 parallel_setup_cost parallel_tuple_cost min_parallel_table_scan_size""",
}


@pytest.mark.parametrize("node", SCANS)
def test_a_finished_scan_teaches_what_tune_would(owner, node):
    queries = [query.replace("*", "a") for query in QUERIES[:8]]
    owner.run("CREATE INDEX ON t (a, b)")
    for workload in ("observed", "tuned"):
        owner.run("SELECT ufl_qa.tune(%s, %s, 'squared')", QUERIES[-1:], workload)
    owner.run("SELECT ufl_qa.tune(%s, 'tuned', 'squared')", queries)
    for setting in SCANS[node].split():
        owner.run(f"SET {setting} = 0")
    owner.run("SET ufl_qa.observe = on; SET ufl_qa.workload = 'observed'")
    assert owner.plan(queries[0])["Node Type"] == node
    for query in queries:
        owner.run(query)
    owner.reconnect()
    weights = []
    for workload in ("observed", "tuned"):
        owner.run("SET ufl_qa.workload = %s", workload)
        weights.append(owner.column(WEIGHTS, QUERIES[9]))
    assert weights[0] == pytest.approx(weights[1], abs=1e-6)
    assert owner.value(SEEN) == 18


def test_only_an_owners_whole_committed_scans_teach(db, owner, visitor):
    query = QUERIES[9]
    owner.run("GRANT SELECT ON t TO visitor")
    owner.run(f"CREATE FUNCTION f() RETURNS SETOF t SECURITY DEFINER LANGUAGE sql AS '{query}'")
    visitor.run(f"SET ufl_qa.observe = on; {query}; SELECT * FROM f()")
    owner.run(query)
    owner.run("SET ufl_qa.observe = on")
    for idle in (
        f"{query} LIMIT 3",
        f"SELECT EXISTS ({query})",
        f"{query} AND id % 2 = 0",
        f"EXPLAIN {query}",
        f"BEGIN; DECLARE c NO SCROLL CURSOR FOR {query}; FETCH 2 c; COMMIT",
        f"BEGIN READ ONLY; {query}; COMMIT",
        f"BEGIN; {query}; ROLLBACK",
        f"BEGIN; SAVEPOINT s; DELETE FROM t WHERE a = 12; {query}; ROLLBACK TO s; COMMIT",
    ):
        owner.run(idle)
        assert owner.value(SEEN) == 0, idle
    db.run("BEGIN; LOCK t IN SHARE UPDATE EXCLUSIVE MODE")
    owner.run(query)  # It does not wait, and keeps what it saw for later.
    db.run("COMMIT")
    assert owner.value(SEEN) == 0
    owner.run(query)
    assert owner.value(SEEN) == 2


def test_observing_fails_no_query_on_an_operand_that_it_never_reaches(owner):
    owner.run(
        """SET plan_cache_mode = force_generic_plan; SET ufl_qa.observe = on;
           PREPARE q (int) AS SELECT count(*) FROM t WHERE $1 > 0 AND a < 14 / $1 AND b > 9"""
    )
    assert owner.value("EXECUTE q (0)") == 0
    assert owner.value("EXECUTE q (1)") > 0
    assert owner.value(SEEN) == 1


def test_an_observing_reader_does_not_wait_for_the_store(db, owner):
    owner.run(f"SET ufl_qa.observe = on; EXPLAIN {QUERIES[9]}")
    db.run("BEGIN; REINDEX TABLE ufl_qa.store")
    rescue = threading.Timer(10, owner.connection.cancel)  # A commit has no statement_timeout.
    rescue.start()
    owner.run(QUERIES[9])
    rescue.cancel()
    db.run("COMMIT")
    owner.run(QUERIES[9])
    assert owner.value(SEEN) == 2


def test_an_observing_reader_waits_for_no_standby(db, owner):
    owner.run("SET ufl_qa.observe = on")
    db.run("ALTER SYSTEM SET synchronous_standby_names = 'absent'")
    # No timeout ends such a wait, and a cancel ends it with a warning.
    rescue = threading.Timer(10, owner.connection.cancel)
    try:
        db.run("SELECT pg_reload_conf()")
        owner.wait_until("SELECT current_setting('synchronous_standby_names') = 'absent'")
        db.run("CHECKPOINT")  # The checkpointer is who puts the setting into force.
        rescue.start()
        owner.run(QUERIES[9])
    finally:
        rescue.cancel()
        db.run("ALTER SYSTEM RESET synchronous_standby_names")
        db.run("SELECT pg_reload_conf()")
    assert owner.connection.notices == []
    assert owner.run(f"SELECT ({SEEN}), current_setting('synchronous_commit')") == [(1, "on")]


def test_a_subplan_that_partitions_share_teaches_once(owner):
    owner.run(
        f"""CREATE TABLE p (k int) PARTITION BY LIST (k);
            CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
            CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
            INSERT INTO p VALUES (1), (2); SET ufl_qa.observe = on;
            SELECT * FROM p WHERE k NOT IN ({QUERIES[9].replace("*", "id")})"""
    )
    assert owner.value(SEEN) == 1


def test_nothing_is_revealed_without_the_right_to_read_it(owner, visitor):
    query = "SELECT a FROM t WHERE a = 7 AND b = 7"
    itemsets, workloads = "SELECT ufl_qa.itemsets('t')", "SELECT ufl_qa.workloads('t')"
    tune = f"SELECT ufl_qa.tune(ARRAY['{query}'])"

    def denied(*statements):
        for statement in statements:
            with pytest.raises(psycopg2.errors.InsufficientPrivilege):
                visitor.run(statement)

    def detail(text):
        columns = "estimate, weight, bytes, microseconds"
        return set(visitor.run(f"SELECT {columns} FROM ufl_qa.estimate_detail(%s)", text))

    denied(itemsets, workloads, tune, f"SELECT ufl_qa.estimates('{query}')")
    owner.run(
        """CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM t WHERE secret = 0;
           GRANT SELECT ON guarded TO visitor"""
    )
    assert detail(query.replace(" t ", " guarded ")) == {(None,) * 4}
    assert visitor.run(tune.replace(" t ", " guarded ")) == []

    owner.run("GRANT SELECT (a, b) ON t TO visitor")
    denied(itemsets, workloads, tune, f"SELECT ufl_qa.estimates('{query} AND secret = 2')")
    assert visitor.value(STACK, query) == owner.value(STACK, query)
    assert {size for _, _, size, _ in detail(query)} == {None}

    owner.run("GRANT SELECT ON t TO visitor")
    assert visitor.run(itemsets)
    denied(tune, "SELECT ufl_qa.forget_workload('t', 'default')")
    owner.run("ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (secret = 0)")
    denied(itemsets, workloads, tune)
    assert detail(query) == detail("SELECT a FROM t") == {(None,) * 4}


def test_future_needs_the_right_to_read_it(db, owner):
    db.run("CREATE TABLE later AS TABLE t")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        owner.run("SELECT ufl_qa.tune(%s, future => 'later')", QUERIES)
