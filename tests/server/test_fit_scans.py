"""Reading pages directly keeps what a sequential scan keeps."""

import threading

import psycopg2.errors
import pytest

FACTS = "CREATE TABLE facts AS SELECT i AS x, i %% 100 AS k FROM generate_series(1, %s) i"


def rows_and_sum(session, source, column="x"):
    """The count and the sum of a column, as the engine sees them."""
    cells = session.column(
        """SELECT value FROM ufl_qa.cofactor_table(ufl_qa.cofactors(%s, ARRAY[%s]))
           WHERE row_term = '(intercept)'""",
        source,
        column,
    )
    return tuple(cells)


def truth(session, source, column="x"):
    return session.run(f"SELECT count({column})::float8, sum({column})::float8 FROM {source}")[0]


def test_sees_its_own_changes_and_not_those_of_open_transactions(db, connect):
    db.run(FACTS, 10_000)
    db.run("VACUUM facts")
    other = connect()
    other.run("BEGIN; DELETE FROM facts WHERE k = 1; INSERT INTO facts VALUES (-5, 0)")
    assert rows_and_sum(db, "facts") == (10_000, 50_005_000)
    assert rows_and_sum(other, "facts") == truth(other, "facts") != (10_000, 50_005_000)


def test_repeatable_read_keeps_its_snapshot(db, connect):
    db.run(FACTS, 1000)
    db.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    connect().run("UPDATE facts SET x = 0")
    assert rows_and_sum(db, "facts") == (1000, 500_500)


def test_neighbours_of_other_transactions_are_each_judged(db, connect):
    db.run(FACTS, 10)
    db.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    other = connect()
    other.run("INSERT INTO facts TABLE facts")
    other.run("DELETE FROM facts WHERE x = 3")
    other.run("BEGIN; INSERT INTO facts TABLE facts; ROLLBACK")
    db.run("INSERT INTO facts VALUES (100, 0), (200, 0); DELETE FROM facts WHERE x IN (5, 200)")
    for _ in range(2):  # The first scan leaves hints on the rows.
        assert rows_and_sum(other, "facts") == (18, 104)
        assert rows_and_sum(db, "facts") == (10, 150)


def test_a_cached_table_is_read_from_its_own_buffers_and_each_hit_counts(db):
    db.run("CREATE TABLE facts (x int); CREATE TABLE decoy (x int)")
    for table, x in [("facts", 1), ("decoy", -1)] * 5:
        db.run(f"INSERT INTO {table} SELECT {x} FROM generate_series(1, 2000)")
    hits = "SELECT pg_stat_get_xact_blocks_hit('facts'::regclass)"
    db.run("BEGIN")
    before = db.value(hits)
    assert rows_and_sum(db, "facts") == (10_000, 10_000)
    assert db.value(hits) - before == db.value("SELECT pg_relation_size('facts') / 8192")


def test_serializable_fits_conflict_with_each_others_writes(db, connect):
    db.run(FACTS, 1000)
    db.run("VACUUM facts")
    other = connect()
    for session in (db, other):
        session.run("BEGIN ISOLATION LEVEL SERIALIZABLE")
        rows_and_sum(session, "facts")
    db.run("INSERT INTO facts VALUES (1, 1); COMMIT")
    with pytest.raises(psycopg2.errors.SerializationFailure):
        other.run("INSERT INTO facts VALUES (2, 2); COMMIT")


@pytest.mark.parametrize("kind", ["", "TEMP", "UNLOGGED"])
def test_reads_every_layout_of_a_tuple(db, kind):
    db.run(f"""
        CREATE {kind} TABLE odd (flag bool, note text, gone int8, id uuid, small int2,
                                 amount numeric, label name, single float4, x int8);
        INSERT INTO odd SELECT nullif(i % 3, 0) = 1,
            CASE i % 4 WHEN 0 THEN 'short' WHEN 1 THEN repeat('long', 50)
                       WHEN 2 THEN repeat('compressed', 2000) END,
            i, CASE WHEN i % 5 > 0 THEN md5(i::text)::uuid END, nullif(i % 7, 0),
            CASE WHEN i % 500 = 0 THEN 1 + 1e-9000 ELSE (i - 900) / 8.0 END, i, i, nullif(i % 11, 0)
        FROM generate_series(1, 3000) i;
        ALTER TABLE odd DROP gone, ADD later int DEFAULT 7, ADD blank float8;
        INSERT INTO odd (later, blank) VALUES (1, 2), (NULL, 3)""")
    for column in ("small", "amount", "single", "x", "later", "blank"):
        for source in ("odd", "odd WHERE length(note) > 5 OR later = 1"):
            assert rows_and_sum(db, source, column) == pytest.approx(
                [float(n or 0) for n in truth(db, source, f"{column}::numeric")], rel=1e-14
            )


def test_an_unpopulated_materialized_view_is_an_error_and_not_an_empty_source(db):
    db.run("CREATE MATERIALIZED VIEW pending AS SELECT 1 AS x WITH NO DATA")
    with pytest.raises(psycopg2.errors.ObjectNotInPrerequisiteState):
        rows_and_sum(db, "pending")


def test_a_volatile_input_runs_once_even_if_it_is_summed_twice(db):
    # The copy makes the matrix singular, so the sums are repeated precisely.
    source = "SELECT x, x AS copy FROM (SELECT random() AS x FROM generate_series(1, 99999)) r"
    db.run("SET ufl_qa.precise_matrices = off; SELECT setseed(0.5)")
    fitted = db.value(
        """SELECT value FROM ufl_qa.cofactor_table(ufl_qa.cofactors(%s))
           WHERE row_term = '(intercept)' AND column_term = 'x'""",
        source,
    )
    db.run("SELECT setseed(0.5)")
    assert fitted == pytest.approx(db.value(f"SELECT sum(x) FROM ({source}) s"), rel=1e-12)


def test_grants_row_security_and_barrier_views_hold(db, connect):
    db.run(FACTS, 1000)
    db.run("""
        CREATE ROLE reader LOGIN;
        CREATE TABLE keys AS SELECT generate_series(0, 99) AS k;
        CREATE VIEW lent AS SELECT x FROM facts JOIN keys USING (k);
        CREATE VIEW guarded WITH (security_barrier) AS SELECT x FROM facts WHERE x + 0 <= 10;
        CREATE FUNCTION spy(x int) RETURNS bool IMMUTABLE COST 0.001 LANGUAGE plpgsql
          AS $$BEGIN ASSERT x <= 10; RETURN true; END$$;
        GRANT SELECT ON lent, guarded TO reader; GRANT SELECT (x) ON facts TO reader""")
    reader = connect(user="reader")
    assert rows_and_sum(reader, "lent") == (1000, 500_500)
    assert rows_and_sum(reader, "SELECT x FROM facts") == (1000, 500_500)
    assert rows_and_sum(reader, "guarded WHERE spy(x)") == (10, 55)
    for source in ("facts", "SELECT x FROM facts WHERE k = 1", "SELECT x FROM lent, keys"):
        with pytest.raises(psycopg2.errors.InsufficientPrivilege):
            rows_and_sum(reader, source)
    db.run("""ALTER TABLE facts ENABLE ROW LEVEL SECURITY;
              CREATE POLICY few ON facts USING (x + 0 <= 10)""")
    assert rows_and_sum(reader, "SELECT x FROM facts WHERE spy(x)") == (10, 55)


def test_workers_share_the_pages_of_all_partitions_and_raise_their_errors(db):
    db.run("""
        CREATE TABLE facts (x int, k int) PARTITION BY HASH (x);
        CREATE TABLE even PARTITION OF facts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE odd PARTITION OF facts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO facts SELECT i, i % 100 FROM generate_series(1, 600000) i;
        CREATE TABLE keys AS SELECT generate_series(1, 120) AS k;
        ANALYZE; SET parallel_setup_cost = 1; SET client_min_messages = debug1""")
    source = "facts JOIN keys USING (k)"
    assert rows_and_sum(db, source) == truth(db, source)
    assert any("parallel workers" in notice for notice in db.connection.notices)
    with pytest.raises(psycopg2.errors.DivisionByZero):
        rows_and_sum(db, f"SELECT 1 / (x - 599999) AS x FROM {source}")
    assert rows_and_sum(db, source) == truth(db, source)


def test_a_fit_inside_a_worker_reads_every_row_itself(db):
    db.run("""CREATE TABLE t (y) WITH (fillfactor = 10) AS SELECT generate_series(1, 99999);
              CREATE FUNCTION mean() RETURNS float8 PARALLEL SAFE LANGUAGE plpgsql AS
                $$BEGIN RETURN (SELECT estimate FROM fit_regression('t', 'y')); END$$;
              SET parallel_setup_cost = 0; SET client_min_messages = debug1""")
    db.force_parallel()
    assert db.value("SELECT mean()") == pytest.approx(50_000, abs=1e-6)
    assert not any("parallel workers" in notice for notice in db.connection.notices)


def test_past_the_memory_limit_the_error_names_the_input(db):
    db.run(FACTS, 100_000)
    db.run("CREATE TABLE big AS SELECT x AS key FROM facts LIMIT 90000; ANALYZE")
    db.run("SET ufl_qa.memory_limit = '1MB'")
    assert rows_and_sum(db, "facts") == (100_000, 5_000_050_000)
    with pytest.raises(psycopg2.errors.ConfigurationLimitExceeded, match='input "big"'):
        rows_and_sum(db, "facts JOIN big ON key = x")


def test_a_fit_shows_its_progress_and_a_cancel_leaves_the_session_healthy(db, connect):
    db.run(FACTS, 5000)
    db.run("""CREATE ROLE stranger LOGIN;
              CREATE FUNCTION stall(x int) RETURNS int STABLE LANGUAGE plpgsql
              AS $$BEGIN IF x = 4000 THEN PERFORM pg_sleep(60); END IF; RETURN x; END$$""")
    fitter, outcome = connect(), []

    def fit():
        try:
            rows_and_sum(fitter, "SELECT stall(x) AS x FROM facts NATURAL JOIN (VALUES (0)) v(k)")
        except psycopg2.Error as error:
            outcome.append(type(error))

    thread = threading.Thread(target=fit)
    thread.start()
    db.wait_until("SELECT EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep')")
    ((pid, relation, under_way),) = db.run(
        """SELECT pid, relation::text, blocks_done BETWEEN 1 AND blocks_total - 1 AND rows_read > 0
           FROM ufl_qa.progress"""
    )
    assert (relation, under_way) == ("facts", True)
    assert connect(user="stranger").run("TABLE ufl_qa.progress") == []
    db.run("SELECT pg_cancel_backend(%s)", pid)
    thread.join()
    assert outcome == [psycopg2.errors.QueryCanceled]
    assert db.run("TABLE ufl_qa.progress") == []
    assert rows_and_sum(fitter, "facts") == (5000, 12_502_500)


def test_failed_and_finished_fits_leave_no_memory_behind(db):
    db.run(FACTS, 300)
    loop = """DO $$BEGIN FOR i IN 1..%s LOOP
                PERFORM fit_regression('SELECT a.x, b.x AS z, (a.k %% 3)::text AS g
                                        FROM facts a JOIN facts b USING (k)', 'x');
                BEGIN
                  PERFORM fit_regression('SELECT a.x, ln(b.k)
                                          FROM facts a JOIN facts b USING (k)', 'x');
                EXCEPTION WHEN invalid_argument_for_logarithm THEN END;
              END LOOP; END$$"""
    used = """SELECT substring(pg_read_file('/proc/self/status') FROM 'RssAnon:\\s*(\\d+)')::int"""
    db.run("SET client_min_messages = warning")
    db.run(loop, 200)
    before = db.value(used)
    db.run(loop, 2000)
    assert db.value(used) - before < 1024
