"""kill -9, at the moment when a model has been written and not committed."""

from server.life import estate
from server.life.estate import LEARNED, learned
from server.shop import estimate

SHIFT = "UPDATE pairs SET b = 8 WHERE a = 7"
SHIFTED = "pairs WHERE a = 7 AND b = 8"
LEARNED_AT = "SELECT relation::text, learned_at FROM ufl_qa.status ORDER BY 1"


def test_during_learn(spare, copy):
    db = spare.connect(copy)
    before = db.run(LEARNED_AT), db.run(estate.OPTIONS), estate.stored_rows(db)
    db.run(f"""BEGIN; {SHIFT}; CREATE TABLE doomed AS TABLE pairs; SELECT ufl_qa.forget('parted');
               SELECT ufl_qa.learn('pairs', '1MB'); SELECT ufl_qa.learn('doomed'); CHECKPOINT""")
    spare.crash(db.connection.get_backend_pid())
    db = spare.connect(copy)
    assert (db.run(LEARNED_AT), db.run(estate.OPTIONS), estate.stored_rows(db)) == before
    assert learned(db) == LEARNED
    estate.assert_no_orphans(db)


def test_during_an_automatic_analyze(spare, copy):
    spare.start("autovacuum_naptime=1")
    db, blocker = spare.connect(copy), spare.connect(copy)
    before = db.run(LEARNED_AT)
    db.run("ALTER TABLE pairs RESET (autovacuum_enabled)")
    # ANALYZE writes here after the model is stored.
    blocker.run("BEGIN; LOCK pg_statistic_ext_data IN SHARE MODE")
    db.run(f"{SHIFT}; UPDATE pairs SET y = 0; SELECT pg_stat_force_next_flush()")
    worker = """FROM pg_stat_progress_analyze JOIN pg_locks USING (pid)
                WHERE relid = 'pairs'::regclass AND NOT granted"""
    db.wait_until(f"SELECT count(*) > 0 {worker}")
    db.run("CHECKPOINT")
    spare.crash(db.value(f"SELECT pid {worker}"))
    db = spare.connect(copy)
    assert db.run(LEARNED_AT) == before
    # The crash has reset the counters that told of the change.
    assert db.value("SELECT approx_count(%s)", f"SELECT * FROM {SHIFTED}") == 100
    db.run("ANALYZE pairs")
    assert estimate(db, SHIFTED) == 100
    estate.assert_no_orphans(db)


def test_an_unlogged_table_loses_its_model_with_its_rows(spare, copy):
    db = spare.connect(copy)
    db.run(f"""CREATE UNLOGGED TABLE scratch {estate.NO_AUTOVACUUM} AS TABLE pairs LIMIT 0;
               BEGIN; SAVEPOINT loading; INSERT INTO scratch {estate.PAIRS}; RELEASE loading;
               ANALYZE scratch; COMMIT""")
    source = "scratch WHERE a = 7 AND b = 7"
    assert estimate(db, source) == 100
    spare.crash(db.connection.get_backend_pid())
    db = spare.connect(copy)
    db.run("INSERT INTO scratch SELECT id, a, a + 1, of_kind, lies_at, y FROM pairs")
    assert estimate(db, source) < 10
    assert db.value("SELECT state FROM ufl_qa.status_of('scratch'::regclass)") == "stale"
