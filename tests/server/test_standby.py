"""A standby has the models, but none of the counters that tell of changes."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg2.errors import SerializationFailure

from server.life.cluster import catch_up, new_standby

FEW_PAGES = "SELECT * FROM events WHERE id BETWEEN 401 AND 1000"
DETAIL = "SELECT estimate, method FROM ufl_qa.count_detail(%s)"


@pytest.fixture
def standby(db, database):
    with new_standby() as cluster:
        yield cluster.connect(database)


def test_a_standby_counts_where_a_change_could_hide(db, standby):
    def after(*statements):
        for statement in statements:
            db.run(statement)
        catch_up(standby, db)
        return standby.run(DETAIL, FEW_PAGES)[0]

    load = """CREATE TABLE events WITH (autovacuum_enabled = off) AS
              SELECT i AS id, i % 100 AS a, i % 100 AS b FROM generate_series(1, 60000) i"""
    delete = "DELETE FROM events WHERE id BETWEEN {} AND {}".format
    assert after(load, "SELECT ufl_qa.learn('events')", delete(401, 500)) == (500, "count")
    assert after("VACUUM ANALYZE events")[1] == "model"
    assert standby.plan("SELECT * FROM events WHERE a = 7 AND b = 7")["Plan Rows"] == 599
    assert after(delete(501, 700), "VACUUM events") == (300, "count")


def test_a_standby_has_the_tuned_weights_and_observes_nothing(db, standby):
    query = "SELECT * FROM t WHERE a < 7 AND b > 3"
    db.run("CREATE TABLE t AS SELECT i % 20 AS a, i % 30 AS b FROM generate_series(1, 5000) i")
    db.run("SELECT ufl_qa.learn('t', sample_fraction => 0.1)")
    db.run("SELECT ufl_qa.tune(ARRAY[%s], loss => 'squared')", query)
    catch_up(standby, db)
    standby.run(f"SET ufl_qa.observe = on; {query}")
    assert standby.value("SELECT seen FROM ufl_qa.workloads('t')") == 1
    estimates = "SELECT * FROM ufl_qa.estimates(%s)"
    assert standby.run(estimates, query) == db.run(estimates, query)


@pytest.mark.parametrize("time_limit", [None, "1 min"])
@pytest.mark.parametrize("conflict", ["TRUNCATE t", "VACUUM (TRUNCATE off) t"])
def test_a_conflict_with_recovery_spares_the_session(db, database, conflict, time_limit):
    db.run(
        """CREATE TABLE t WITH (fillfactor = 10, autovacuum_enabled = off) AS
           SELECT generate_series(1, 60000) AS id; ANALYZE t;
           CREATE FUNCTION slow(int) RETURNS boolean STABLE LANGUAGE plpgsql AS $$
           BEGIN PERFORM pg_sleep(20); RETURN true; END $$"""
    )
    with new_standby("max_standby_streaming_delay=0") as cluster, ThreadPoolExecutor() as pool:
        reader, watcher = cluster.connect(database), cluster.connect(database)
        call = "SELECT approx_count('t WHERE slow(id)', time_limit => %s)"
        count = pool.submit(reader.run, call, time_limit)
        watcher.wait_until("SELECT bool_or(wait_event = 'PgSleep') FROM pg_stat_activity")
        db.run("DELETE FROM t")
        db.run(conflict)
        catch_up(watcher, db)
        with pytest.raises(SerializationFailure, match="canceling statement due to conflict"):
            count.result()
        assert reader.value("SELECT approx_count('t')") == 0
