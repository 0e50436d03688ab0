"""Learning, DDL and fits at the same time."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import psycopg2.errors
import pytest

from server.life import estate
from server.life.estate import BY_KEY, CORRELATED, DECLARED, LEARNED, learned

FIT = f"SELECT rows_used FROM ufl_qa.summary(ufl_qa.fit($$SELECT a, y FROM {BY_KEY}$$, 'y'))"
LEARN_JOINS = f"SELECT ufl_qa.learn_joins(ARRAY[$$SELECT * FROM {DECLARED}$$])"
ANALYZE = "ANALYZE kinds, shelves, pairs, parted"


@pytest.fixture
def pool():
    threads = ThreadPoolExecutor(8)
    yield threads
    threads.shutdown(wait=False)  # After a failure, some wait for sessions that have yet to close.


def start_blocked(pool, session, statement, watcher):
    """Starts a statement, and returns once it waits for a lock."""
    running = pool.submit(session.run, statement)
    waits = "SELECT cardinality(pg_blocking_pids(%s)) > 0"
    watcher.wait_until(waits, session.connection.get_backend_pid())
    return running


def test_a_rollback_undoes_learning(db, connect):
    db.run("SELECT ufl_qa.forget()")
    other = connect()
    db.run(f"BEGIN; SELECT ufl_qa.learn(); {LEARN_JOINS}")
    assert learned(db) == set(estate.ROWS)
    assert learned(other) == set()
    db.run("ROLLBACK")
    assert learned(db) == learned(other) == set()
    assert not estate.learns_new_tables(db)
    assert estate.stored_rows(db) == 0


def test_a_rollback_undoes_the_size_that_learning_found_after_a_delete(db):
    db.run("BEGIN; DELETE FROM pairs WHERE id > 40; SELECT ufl_qa.learn('pairs')")
    assert db.plan("TABLE pairs")["Plan Rows"] == 40
    db.run("ROLLBACK")
    assert db.plan("TABLE pairs")["Plan Rows"] == 4000


@pytest.mark.parametrize(
    ("call", "isolation"),
    [
        ("learn('pairs', '1MB')", "READ COMMITTED"),
        ("learn('pairs', '1MB')", "SERIALIZABLE"),
        ("learn()", "REPEATABLE READ"),
        ("forget('muted')", "REPEATABLE READ"),
    ],
)
def test_two_at_once(db, connect, pool, call, isolation):
    db.run("SELECT ufl_qa.forget()")
    db.run("BEGIN; SELECT ufl_qa.learn()")
    second = f"BEGIN ISOLATION LEVEL {isolation}; SELECT ufl_qa.{call}; COMMIT"
    running = start_blocked(pool, connect(), second, db)
    db.run("COMMIT")
    running.result()
    assert learned(db) >= {CORRELATED, BY_KEY}
    assert estate.is_learned(db, estate.MUTED) == ("forget" not in call)
    estate.assert_no_orphans(db)
    db.run("SELECT ufl_qa.forget()")
    assert estate.stored_rows(db) == 0


def test_an_old_snapshot_does_not_keep_a_table_from_being_forgotten(db, connect):
    db.run("SELECT ufl_qa.forget('muted')")
    db.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    connect().run("SELECT ufl_qa.learn('muted'); SELECT ufl_qa.set_planner('pairs', false)")
    db.run("ALTER TABLE pairs ADD extra int; SELECT ufl_qa.forget(); COMMIT")
    assert db.run("TABLE ufl_qa.markers") == []
    assert estate.stored_rows(db) == 0


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("ALTER TABLE kinds ADD extra int", "ALTER TABLE pairs ADD extra int"),
        ("SELECT ufl_qa.forget('shelves')", "SELECT ufl_qa.forget('pairs')"),
    ],
)
def test_learning_one_table_cannot_deadlock_over_its_partners(db, connect, pool, first, then):
    learner = connect()
    learner.run("BEGIN; LOCK pairs IN SHARE UPDATE EXCLUSIVE MODE")
    migration = connect()
    migration.run(f"BEGIN; {first}")
    running = start_blocked(pool, migration, f"{then}; COMMIT", db)
    learner.run("SELECT ufl_qa.learn('pairs'); COMMIT")
    running.result()
    assert "another session" in learner.connection.notices[-1]
    estate.assert_no_orphans(db)


@pytest.mark.parametrize(
    "call",
    [
        "learn()",
        "forget()",
        "learn('parted')",
        "forget('parted')",
        "set_planner('parted', false)",
        f"learn_joins(ARRAY[$$SELECT FROM {DECLARED}$$, 'SELECT FROM parted JOIN kinds ON a=id'])",
        f"tune(ARRAY[$$SELECT FROM {CORRELATED}$$, $$SELECT FROM {estate.IN_PARTITION}$$])",
    ],
)
@pytest.mark.parametrize("mode", ["SHARE", "ACCESS EXCLUSIVE"])
def test_no_call_deadlocks_with_a_migration(db, connect, pool, call, mode):
    if call.startswith(("tune", "learn_joins")):
        last, others = "parted", "pairs, shelves, kinds"
    else:
        last, others = "parted_high", "parted_low, parted, pairs, shelves, kinds"
    db.run(f"BEGIN; SET LOCAL lock_timeout = '5s'; LOCK {last} IN {mode} MODE")
    running = start_blocked(pool, connect(), f"SELECT ufl_qa.{call}", connect())
    db.run(f"LOCK {others}; COMMIT")
    running.result()
    estate.assert_no_orphans(db)


@pytest.mark.parametrize(
    "call",
    [
        "fit_regression('SELECT a, b FROM parted_low', 'b')",
        "sum(ufl_qa.predict(model, to_jsonb(p))) FROM saved, parted_low p",
    ],
)
def test_a_call_on_a_partition_does_not_deadlock_with_a_change_of_its_parent(
    db, connect, pool, call
):
    db.run("BEGIN; SELECT FROM parted_low")
    running = start_blocked(pool, connect(), "ALTER TABLE parted ADD extra int", db)
    db.run(f"SELECT {call}; COMMIT")
    running.result()


def test_forgetting_does_not_deadlock_with_a_migration_that_has_learned_its_joins(
    db, connect, pool
):
    db.run("BEGIN; SELECT ufl_qa.learn('kinds')")
    running = start_blocked(pool, connect(), "SELECT ufl_qa.forget('pairs')", connect())
    db.run("ALTER TABLE pairs ADD extra int; COMMIT")
    running.result()
    estate.assert_no_orphans(db)


def test_learning_does_not_wait_for_a_grant(db, connect):
    db.run(f"CREATE TABLE fresh {estate.NO_AUTOVACUUM} AS TABLE muted")
    connect().run("BEGIN; GRANT SELECT ON fresh TO PUBLIC")
    db.run("SET lock_timeout = '5s'; SELECT ufl_qa.learn('fresh')")
    assert "could not record the size" in db.connection.notices[-1]


def test_autovacuum_gives_way_to_a_call_on_all_tables(spare, copy):
    spare.start("autovacuum_naptime=1", "deadlock_timeout=50", "autovacuum_vacuum_cost_limit=1")
    db = spare.connect(copy)
    for name in ("first", "second"):
        db.run(f"CREATE TABLE {name} (a) WITH (fillfactor = 10) AS SELECT generate_series(1, 9000)")
    db.run("SELECT pg_stat_force_next_flush()")
    db.wait_until("""SELECT count(*) = 2 FROM pg_locks WHERE mode = 'ShareUpdateExclusiveLock'
                     AND relation IN ('first'::regclass, 'second'::regclass)""")
    db.run("SET statement_timeout = '10s'; SELECT ufl_qa.forget()")
    assert db.run("TABLE ufl_qa.markers") == []


def test_a_table_is_forgotten_in_the_midst_of_planning(db, connect, pool):
    # The planner has listed the table's statistics objects when it folds the first one's call.
    db.run("""SELECT ufl_qa.forget('muted');
              CREATE FUNCTION pause() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN
                PERFORM pg_advisory_xact_lock_shared(1); PERFORM FROM kinds; RETURN 1; END $$;
              CREATE STATISTICS pausing ON (a + pause()) FROM muted;
              SELECT ufl_qa.learn('muted')""")
    db.run("SELECT pg_advisory_lock(1)")
    running = start_blocked(pool, connect(), "SELECT count(*) FROM muted", db)
    for table in ("muted", "shelves"):
        db.run("SELECT ufl_qa.forget(%s)", table)
    db.run("SELECT pg_advisory_unlock(1)")
    assert running.result() == [(4000,)]
    db.wait_until("""SELECT (SELECT ufl_qa.forget('muted')) IS NOT NULL AND NOT EXISTS (
                       SELECT FROM pg_statistic_ext WHERE stxrelid = 'ufl_qa.store'::regclass)""")


def test_ddl_while_others_plan_count_and_fit(db, connect, pool):
    refill = f"INSERT INTO pairs {estate.PAIRS}"
    changes = [
        [f"TRUNCATE pairs; {refill}", "ALTER TABLE kinds ADD x int", "ALTER TABLE kinds DROP x"],
        [
            """CREATE TABLE next (LIKE shelves INCLUDING ALL); INSERT INTO next TABLE shelves;
               DROP TABLE shelves; ALTER TABLE next RENAME TO shelves""",
            "VACUUM FULL pairs",
        ],
        ["SELECT ufl_qa.forget('kinds')", "SELECT ufl_qa.learn('kinds')", "VACUUM ufl_qa.store"],
        ["ANALYZE pairs", "CALL ufl_qa.learn_all()"],
    ]

    def change(session, statements):
        for statement in statements * 3:
            session.run(statement)

    def read(session):
        while not all(writer.done() for writer in writers):
            learned(session)
            session.run("TABLE ufl_qa.status")
            # TRUNCATE empties the table for older snapshots too.
            count = session.value("SELECT approx_count(%s)", f"SELECT * FROM {CORRELATED}")
            assert count in (0, 100)
            try:
                assert session.value(FIT) == 2020
            except psycopg2.DataError as error:
                assert "rows" in str(error)

    writers = [pool.submit(change, connect(), statements) for statements in changes]
    for running in [*writers, pool.submit(read, connect())]:
        running.result()
    db.run(ANALYZE)
    assert learned(db) == LEARNED
    estate.assert_no_orphans(db)


def test_a_fit_sees_one_snapshot_while_a_writer_commits(db, connect, pool):
    db.run("""ALTER TABLE kinds ADD w int; UPDATE kinds SET w = id % 9;
              CREATE FUNCTION pause(x numeric) RETURNS numeric LANGUAGE plpgsql STABLE
                AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN x; END'""")
    # Whichever table is read first, the writer commits before the other is read.
    source = "SELECT pause(y) AS y, pause(w) AS w FROM pairs JOIN kinds ON kinds.id = of_kind"
    reader = connect()
    for isolation, method in itertools.product(
        ("READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"), ("streamed", "materialized", "sql")
    ):
        reader.run(f"SET default_transaction_isolation = '{isolation}'")
        errors = "classical" if method == "sql" else "hc1"
        fit = f"""SELECT unnest(ARRAY[estimate, std_error])
                  FROM fit_regression('{source}', 'y', method => '{method}',
                                      std_errors => '{errors}')"""
        before = reader.column(fit)
        db.run("BEGIN; SELECT pg_advisory_xact_lock(1)")
        running = start_blocked(pool, reader, fit, db)
        db.run("UPDATE kinds SET w = w + id % 5; UPDATE pairs SET y = y + of_kind; COMMIT")
        assert [value for (value,) in running.result()] == pytest.approx(before, rel=1e-9)
