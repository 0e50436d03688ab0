"""A model's interval holds after changes of which the server's counters know nothing."""

import pytest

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
