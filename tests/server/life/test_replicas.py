"""Streaming standbys and logical replication."""

import pytest

from server.life import estate
from server.life.cluster import catch_up, new_standby, run
from server.life.estate import CORRELATED, LEARNED, SAVED, learned

SIZE = "SELECT pg_relation_size('ufl_qa.store')"


def test_a_standby_is_never_cancelled_and_learns_once_promoted(db, database):
    db.run("CREATE UNLOGGED TABLE scratch AS TABLE pairs; SELECT ufl_qa.learn('scratch')")
    db.run("ALTER TABLE scratch ADD FOREIGN KEY (of_kind) REFERENCES kinds; ANALYZE scratch")
    with new_standby("hot_standby_feedback=on", "max_standby_streaming_delay=0") as standby:
        reader = standby.connect(database)
        assert learned(reader) == LEARNED
        assert reader.run(SAVED) == db.run(SAVED)
        assert dict(reader.run("SELECT relation::text, state FROM ufl_qa.status"))["scratch"] == (
            "stale"
        )
        assert "learned_all_" in run("pg_dump", "--host", standby.folder, database)

        reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
        assert learned(reader) == LEARNED
        locks = "SELECT count(*) FROM pg_locks WHERE relation = 'ufl_qa.store'::regclass"
        assert reader.value(locks) == 0
        db.wait_until("SELECT bool_or(backend_xmin IS NOT NULL) FROM pg_stat_replication")
        for step in (
            "SELECT ufl_qa.set_planner('muted', true)",
            "ANALYZE pairs",
            "SELECT ufl_qa.forget('parted')",
            "VACUUM ufl_qa.store",
        ):
            db.run(step)
        catch_up(reader, db)
        assert learned(reader) == LEARNED - {estate.IN_PARTITION} | {estate.MUTED}
        assert reader.value("SELECT approx_count(%s)", f"SELECT * FROM {CORRELATED}") == 100
        reader.run("COMMIT")
        assert "conflict with recovery" not in standby.log.read_text()

        assert reader.value("SELECT pg_promote()")
        assert estate.is_learned(reader)
        reader.run("UPDATE pairs SET b = 8 WHERE a = 7; ANALYZE pairs")
        assert reader.plan("SELECT * FROM pairs WHERE a = 7 AND b = 8")["Plan Rows"] == 100
        assert estate.learns_new_tables(reader)
        estate.assert_no_orphans(reader)


def test_vacuum_never_truncates_the_store(db):
    """That takes the one lock which a standby replays, and its readers would be cancelled."""
    size = db.value(SIZE)
    db.run("SELECT ufl_qa.forget()")
    db.run("VACUUM ufl_qa.store")
    assert db.value(SIZE) == size > 0


@pytest.mark.parametrize("has_extension", [False, True])
def test_a_subscription_to_all_tables_goes_on(spare, copy, empty, has_extension):
    spare.start("wal_level=logical")
    source = spare.connect(copy)
    source.run("DROP TABLE saved, parted; CREATE PUBLICATION everything FOR ALL TABLES")
    assert set(source.column("SELECT schemaname::text FROM pg_publication_tables")) == {"public"}
    part = [] if has_extension else ["--table=public.*"]
    schema = run("pg_dump", "-h", spare.folder, "--schema-only", "--no-publications", *part, copy)
    run("psql", "-Xq", "--set=ON_ERROR_STOP=1", "empty", script=schema)
    empty.run("ALTER SYSTEM SET wal_retrieve_retry_interval = 20")
    empty.run("SELECT pg_reload_conf()")
    link = f"host={spare.folder} dbname={copy} user=postgres"
    empty.run("CREATE SUBSCRIPTION mirror CONNECTION %s PUBLICATION everything", link)
    try:
        source.run("SELECT ufl_qa.forget(); SELECT ufl_qa.learn(); ANALYZE pairs")
        source.run("DELETE FROM pairs WHERE a = 8")
        empty.wait_until("SELECT count(*) = 3900 FROM pairs")
        errors = "SELECT apply_error_count + sync_error_count FROM pg_stat_subscription_stats"
        assert empty.value(errors) == 0
        empty.run("ANALYZE pairs")
        assert estate.is_learned(empty) == has_extension
    finally:
        empty.run("DROP SUBSCRIPTION mirror")
        empty.run("ALTER SYSTEM RESET wal_retrieve_retry_interval")
        empty.run("SELECT pg_reload_conf()")
