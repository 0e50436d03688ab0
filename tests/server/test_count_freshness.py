"""A model's interval holds after changes of which the server's counters know nothing."""

import pytest

from server.life.cluster import new_cluster

FEW_PAGES = "SELECT * FROM events WHERE id BETWEEN 401 AND 1000"
DETAIL = "SELECT low, high, method FROM ufl_qa.count_detail(%s)"
LOAD = """CREATE {} TABLE events WITH (autovacuum_enabled = off) AS
          SELECT i AS id, i / 100 AS kind FROM generate_series(1, 60000) i"""
CHANGES = [
    "DELETE FROM events WHERE id BETWEEN 401 AND 700",
    "DELETE FROM events WHERE id BETWEEN 440 AND 452",  # The last rows of a page.
    "UPDATE events SET id = 0 WHERE id BETWEEN 401 AND 700",
    "UPDATE events SET id = 500 WHERE id BETWEEN 30001 AND 30020",
    "INSERT INTO events SELECT 500 FROM generate_series(1, 20)",
]


def method_of_honest_answer(session, query=FEW_PAGES):
    ((low, high, method),) = session.run(DETAIL, query)
    assert low <= session.value(f"SELECT count(*) FROM ({query}) q") <= high
    return method


@pytest.mark.parametrize("kind", ["", "UNLOGGED"])
@pytest.mark.parametrize("maintenance", ["ANALYZE", "VACUUM ANALYZE"])
def test_an_uncounted_change_to_a_few_pages_cannot_hide(db, connect, kind, maintenance):
    writer = connect()
    writer.run("SET track_counts = off")
    for change in CHANGES:
        db.run("DROP TABLE IF EXISTS events; " + LOAD.format(kind))
        db.run(f"{maintenance} events")
        db.run("SELECT ufl_qa.learn('events', clusters => 2)")
        assert method_of_honest_answer(db) == "model"
        writer.run(change)
        method_of_honest_answer(db)
        writer.run("VACUUM events")
        method_of_honest_answer(connect())


def test_a_model_outlasts_a_vacuum_a_reset_and_a_few_changes(db):
    db.run(LOAD.format("") + "; SELECT ufl_qa.learn('events', clusters => 2)")
    db.run("VACUUM events")
    db.run("SELECT pg_stat_reset(); DELETE FROM events WHERE id = 500")
    db.run("INSERT INTO events VALUES (500), (500)")
    assert method_of_honest_answer(db) == "model"


def test_what_the_learner_writes_afterwards_counts(db):
    db.run("BEGIN;" + LOAD.format("UNLOGGED") + "; SELECT ufl_qa.learn('events', clusters => 2)")
    assert method_of_honest_answer(db) == "model"
    db.run("SAVEPOINT s; UPDATE events SET id = 0 WHERE id BETWEEN 401 AND 410")
    assert method_of_honest_answer(db) == "model"
    db.run(CHANGES[0])
    assert method_of_honest_answer(db) != "model"


def test_a_bloated_table_can_hide_full_pages(db):
    db.run(
        """CREATE TABLE queue WITH (autovacuum_enabled = off) AS
           SELECT i AS id, i / 100 AS kind FROM generate_series(1, 900000) i;
           DELETE FROM queue WHERE id % 226 > 0 AND id < 897000"""
    )
    db.run("VACUUM ANALYZE queue")
    for first in range(0, 2500, 500):
        method_of_honest_answer(db, f"SELECT * FROM queue WHERE id < {897500 + first}")
    db.run("SELECT ufl_qa.learn('queue', clusters => 2)")
    assert method_of_honest_answer(db, "TABLE queue") == "model"
    for _ in range(3):
        db.run("INSERT INTO queue SELECT 1, 1 FROM generate_series(1, 900)")
        db.run("VACUUM queue")
        method_of_honest_answer(db, "TABLE queue")


def test_a_change_cannot_hide_behind_a_crash():
    with new_cluster() as cluster:
        cluster.initialize()
        cluster.start()
        db = cluster.connect()
        db.run("CREATE EXTENSION ufl_qa; " + LOAD.format(""))
        for change in (CHANGES[1], CHANGES[4], CHANGES[2]):
            db.run("SELECT ufl_qa.learn('events', clusters => 2)")
            db.run("CHECKPOINT")
            db.run(change)
            db.run("VACUUM events")
            db.run("BEGIN; DELETE FROM events WHERE id = 900")
            cluster.crash(db.connection.get_backend_pid())
            db = cluster.connect()
            method_of_honest_answer(db)
            assert method_of_honest_answer(db, "TABLE events") == "model"
