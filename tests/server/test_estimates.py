"""Learned models across sessions, roles, restores and the server's own workers."""

import os
import subprocess
import threading
from contextlib import closing

import psycopg2.errors
import pytest

from server.life.estate import stored_rows
from server.session import Session

CORRELATED = "SELECT * FROM pairs WHERE a = 7 AND b = 7"
TRUE_ROWS = 400
STOCK_ROWS = range(1, 20)
DETAIL = "SELECT estimate, method FROM ufl_qa.count_detail(%s)"
SPREAD_OUT = "UPDATE pairs SET a = id % 10, b = id % 10"


@pytest.fixture
def pairs(db):
    db.run(
        """CREATE TABLE pairs WITH (autovacuum_enabled = off) AS
           SELECT i AS id, i % 100 AS a, i % 100 AS b, i % 100 AS secret
           FROM generate_series(1, 40000) i"""
    )
    db.run("VACUUM ANALYZE pairs")
    db.run("SELECT ufl_qa.learn()")


@pytest.fixture
def visitor(db, connect):
    db.run("CREATE ROLE visitor LOGIN")
    return connect(user="visitor")


def rows(session, query=CORRELATED):
    return session.plan(query)["Plan Rows"]


pytestmark = pytest.mark.usefixtures("pairs")


def test_the_first_query_of_a_session_gets_the_better_scan(db, connect):
    db.run("CREATE INDEX ON pairs (a, b)")
    query = "SELECT * FROM pairs WHERE a < 50 AND b >= 50"
    assert connect().plan(query)["Node Type"] == "Index Scan"
    stock = connect()
    stock.run("SET ufl_qa.enable = off")
    assert stock.plan(query)["Node Type"] != "Index Scan"


def test_a_scan_inside_a_nested_loop_is_estimated_too(db):
    db.run("CREATE INDEX ON pairs (secret)")
    db.run("SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_bitmapscan = off")
    loop = db.plan(
        "SELECT * FROM generate_series(1, 2) k JOIN pairs ON secret = k WHERE a < 50 AND b < 50"
    )
    assert loop["Plans"][1]["Plan Rows"] == 200


@pytest.mark.parametrize("tracking", ["on", "off"])
def test_analyze_renews_the_model_and_the_plans_of_other_sessions(db, connect, tracking):
    other = connect()
    other.run(f"PREPARE correlated AS {CORRELATED}")
    assert rows(other, "EXECUTE correlated") == TRUE_ROWS
    db.run(SPREAD_OUT)
    db.run(f"SET track_activities = {tracking}")
    db.run("ANALYZE pairs")
    assert rows(other, "EXECUTE correlated") == 4000
    other.run("SET ufl_qa.enable = off")
    assert rows(other, "EXECUTE correlated") < 1000


def test_autovacuum_learns_again(db, admin):
    db.run("ALTER TABLE pairs RESET (autovacuum_enabled)")
    db.run(SPREAD_OUT)
    db.run("SELECT pg_stat_force_next_flush()")
    admin.run("ALTER SYSTEM SET autovacuum_naptime = 1")
    try:
        admin.run("SELECT pg_reload_conf()")
        db.wait_until("SELECT state = 'fresh' FROM ufl_qa.status")
    finally:
        admin.run("ALTER SYSTEM RESET autovacuum_naptime")
        admin.run("SELECT pg_reload_conf()")
    assert rows(db) == 4000


@pytest.mark.parametrize(
    "change",
    [
        "VACUUM FULL pairs",
        "ALTER TABLE pairs DROP secret",
        "BEGIN; SELECT ufl_qa.forget(); ROLLBACK",
        "BEGIN; UPDATE pairs SET a = 0; ANALYZE pairs; EXPLAIN " + CORRELATED + "; ROLLBACK",
        "ALTER TABLE pairs ALTER a TYPE bigint; ANALYZE pairs",
        """CREATE TABLE next (LIKE pairs INCLUDING ALL); INSERT INTO next TABLE pairs;
           DROP TABLE pairs; ALTER TABLE next RENAME TO pairs; ANALYZE pairs""",
        """CREATE ROLE leaver; ALTER TABLE pairs OWNER TO leaver; SET ROLE leaver;
           SELECT ufl_qa.forget('pairs'); SELECT ufl_qa.learn('pairs'); RESET ROLE;
           ALTER TABLE pairs OWNER TO CURRENT_USER; DROP ROLE leaver""",
        "CREATE PUBLICATION p FOR ALL TABLES; SELECT ufl_qa.forget(); SELECT ufl_qa.learn()",
        "SET ufl_qa.cache_size = 0",
    ],
)
def test_the_model_outlasts(db, change):
    db.run(change)
    assert rows(db) == TRUE_ROWS


@pytest.mark.parametrize(
    "change",
    [
        "CREATE TEMP TABLE kept AS TABLE pairs; TRUNCATE pairs; INSERT INTO pairs TABLE kept",
        "ALTER TABLE pairs ALTER a TYPE integer USING a + 1",
        "ALTER TABLE pairs ALTER a TYPE oid",
        "SELECT ufl_qa.forget('pairs')",
    ],
)
def test_no_session_plans_with_the_model_after(db, connect, change):
    other = connect()
    assert rows(other) == TRUE_ROWS
    db.run(change)
    assert rows(other) in STOCK_ROWS


def test_changes_are_noticed_without_the_servers_counters(db, connect):
    writer = connect()
    writer.run("SET track_counts = off")
    writer.run("DELETE FROM pairs WHERE id > 10000")
    db.run("VACUUM (TRUNCATE off) pairs")
    assert db.run(DETAIL, "SELECT * FROM pairs WHERE a < 50 AND b < 50") == [(5000, "count")]


def test_a_small_delete_is_noticed_before_the_counters_show_it(db, connect):
    connect().run("SET track_counts = off; DELETE FROM pairs WHERE id BETWEEN 1001 AND 1100")
    assert db.run(DETAIL, "SELECT * FROM pairs WHERE id BETWEEN 1001 AND 1200") == [(100, "count")]


def test_a_write_in_progress_during_learning_is_noticed(db, connect):
    writer = connect()
    writer.run("SET track_counts = off; BEGIN; DELETE FROM pairs WHERE id > 20000")
    db.run("SELECT ufl_qa.learn('pairs')")
    assert db.run(DETAIL, CORRELATED) == [(TRUE_ROWS, "model")]
    writer.run("COMMIT")
    assert db.run(DETAIL, CORRELATED) == [(200, "count")]


def test_planning_goes_on_while_others_learn_and_change_options(db, connect):
    def churn(session):
        for clusters in range(8, 13):
            session.run("SELECT ufl_qa.set_planner('pairs', false)")
            session.run("SELECT ufl_qa.learn('pairs', clusters => %s)", clusters)

    # The server can fail a query that it plans while a statistics object is dropped.
    marker = db.value("SELECT marker FROM ufl_qa.markers")
    threads = [threading.Thread(target=churn, args=(connect(),)) for _ in range(2)]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        assert rows(db) in (TRUE_ROWS, *STOCK_ROWS)
    assert rows(db) == TRUE_ROWS
    assert db.value("SELECT marker FROM ufl_qa.markers") == marker


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT ufl_qa.learn('pairs', clusters => 1024)",
        "ANALYZE pairs",
        "SELECT approx_count('pairs p JOIN pairs q ON p.a < q.b')",
        "SELECT approx_count('pairs p JOIN pairs q ON p.a < q.b', time_limit => '1 hour')",
    ],
)
def test_a_cancel_stays_a_cancel(db, statement):
    with pytest.raises(psycopg2.errors.QueryCanceled):
        db.run(f"SET LOCAL statement_timeout = 25; {statement}")
    assert rows(db) == TRUE_ROWS


def test_a_parallel_worker_can_load_the_library(db, connect):
    db.run(
        f"""CREATE FUNCTION inside() RETURNS bigint LANGUAGE plpgsql STABLE PARALLEL SAFE
            AS 'BEGIN RETURN (SELECT count(*) FROM ({CORRELATED}) s); END'"""
    )
    session = connect()
    session.run("SET ufl_qa.cache_size = '8MB'")
    session.force_parallel()
    assert session.value("SELECT inside()") == TRUE_ROWS


@pytest.mark.parametrize(
    "call", ["approx_count('pairs')", "ufl_qa.learn('pairs')", "ufl_qa.forget('pairs')"]
)
def test_a_role_without_rights_is_refused(visitor, call):
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        visitor.run(f"SELECT {call}")
    visitor.run("SELECT ufl_qa.forget()")
    assert visitor.run("TABLE ufl_qa.status") == []
    assert visitor.value("SELECT count(*) FROM ufl_qa.learning_roles") == 1


def test_a_column_grant_opens_only_those_columns(db, visitor):
    db.run("GRANT SELECT (a, b) ON pairs TO visitor; GRANT UPDATE ON pairs TO visitor")
    assert visitor.run(DETAIL, CORRELATED.replace("*", "a")) == [(TRUE_ROWS, "model")]
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        visitor.run(DETAIL, "SELECT a FROM pairs WHERE secret = 7")
    assert visitor.run("TABLE ufl_qa.status") == []


def test_row_security_hides_the_model(db, visitor):
    db.run(
        """GRANT SELECT ON pairs TO visitor; ALTER TABLE pairs ENABLE ROW LEVEL SECURITY;
           CREATE FUNCTION newest() RETURNS integer LANGUAGE plpgsql AS 'BEGIN RETURN 1000; END';
           CREATE POLICY few ON pairs USING (id <= newest())"""
    )
    assert rows(visitor) in STOCK_ROWS
    assert visitor.run(DETAIL, CORRELATED) == [(10, "count")]
    assert visitor.run("TABLE ufl_qa.status") == []
    assert rows(db) == TRUE_ROWS


def test_a_barrier_view_hides_the_model_and_a_plain_one_does_not(db, visitor):
    db.run(
        """CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM pairs WHERE id > 1000;
           CREATE VIEW plain AS TABLE pairs; GRANT SELECT ON guarded, plain TO visitor"""
    )
    guarded = CORRELATED.replace("pairs", "guarded")
    assert rows(visitor, guarded) in STOCK_ROWS
    assert visitor.run(DETAIL, guarded) == [(390, "count")]
    assert rows(visitor, CORRELATED.replace("pairs", "plain")) == TRUE_ROWS


def test_queries_need_no_right_to_our_functions(db, visitor):
    db.run("GRANT SELECT ON pairs TO visitor")
    db.run("REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA ufl_qa FROM PUBLIC")
    db.run("REVOKE USAGE ON SCHEMA ufl_qa FROM PUBLIC")
    assert rows(visitor) == TRUE_ROWS


def test_an_owners_search_path_and_names_stay_their_own(db, visitor):
    db.run("CREATE SCHEMA own AUTHORIZATION visitor")
    visitor.run(
        """SET search_path = own, pg_catalog;
           CREATE FUNCTION own.gen_random_uuid() RETURNS uuid LANGUAGE plpgsql
             AS 'BEGIN RAISE ''called as %'', current_user; END';
           CREATE TABLE "it's; odd" AS SELECT 1 AS a"""
    )
    assert visitor.column("SELECT state FROM ufl_qa.learn()") == ["fresh"]
    assert visitor.run("SELECT current_user::text, current_setting('search_path')") == [
        ("visitor", "own, pg_catalog")
    ]


def test_a_restored_table_is_learned_by_analyze(db, database, admin, visitor):
    db.run("GRANT SELECT ON pairs TO visitor; SELECT ufl_qa.learn('pairs', '1MB')")
    programs = subprocess.check_output([os.environ["PG_CONFIG"], "--bindir"], text=True).strip()
    dump = subprocess.check_output([f"{programs}/pg_dump", "--role=visitor", database])
    admin.run("CREATE DATABASE restored")
    try:
        restore = [f"{programs}/psql", "-Xq", "-vON_ERROR_STOP=1", "restored"]
        subprocess.run(restore, input=dump, check=True, stdout=subprocess.DEVNULL)
        with closing(Session("restored")) as restored:
            restored.run("ANALYZE; CREATE TABLE later (a integer)")
            assert rows(restored) == TRUE_ROWS
            options = "SELECT ufl_qa.marker_options(relation) FROM ufl_qa.markers ORDER BY 1"
            assert restored.column(options) == ["", "budget=1048576"]
    finally:
        admin.run("DROP DATABASE restored WITH (FORCE)")


@pytest.mark.parametrize(
    "removal",
    [
        "SELECT ufl_qa.forget()",
        "SET session_replication_role = replica; DROP TABLE pairs",
        """DO $$ BEGIN
             EXECUTE (SELECT format('DROP STATISTICS ufl_qa.%I', name) FROM ufl_qa.markers);
           END $$""",
    ],
)
def test_nothing_is_left_behind(db, removal):
    assert stored_rows(db) > 1
    db.run(removal)
    assert stored_rows(db) == len(db.run("TABLE ufl_qa.learning_roles"))
    db.run("DROP EXTENSION ufl_qa")


def test_sessions_go_on_after_the_extension_is_dropped(db, connect):
    other = connect()
    assert rows(other) == TRUE_ROWS
    db.run("DROP EXTENSION ufl_qa CASCADE")
    assert rows(other) in STOCK_ROWS
    other.run("ANALYZE pairs")
