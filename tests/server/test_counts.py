"""approx_count against the server's own answers."""

import pytest

DETAIL = "SELECT estimate, method FROM ufl_qa.count_detail(%s)"


@pytest.fixture(autouse=True)
def events(db):
    db.run(
        """CREATE TABLE events WITH (autovacuum_enabled = off) AS
           SELECT i AS id, i % 100 AS kind, i % 100 AS place FROM generate_series(1, 60000) i;
           ANALYZE events; SELECT ufl_qa.learn('events'); SELECT pg_stat_force_next_flush()"""
    )


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(100 / kind) FROM events WHERE abs(kind + 0) <> 0",
        "SELECT count(*) FILTER (WHERE 100 / kind > 3) FROM events WHERE abs(kind + 0) <> 0",
        "SELECT count(100 / kind) FROM events JOIN generate_series(1, 99) place USING (place)",
        "SELECT count(*)::text FROM events",
        "SELECT count(*)::numeric(12) FROM events",
        "SELECT count(kind)::varchar(9) FROM events LIMIT ALL",
    ],
)
def test_a_lone_count_is_the_servers(db, query):
    assert db.value("SELECT approx_count(%s)", query) == int(db.value(query))


def test_out_of_time_a_distinct_count_is_not_the_rows(db):
    query = "SELECT count(DISTINCT e.kind) FROM events e, events f"
    assert db.value("SELECT approx_count(%s, time_limit => '5 ms')", query) == 100


# None of these pages is among those that are compared with their state at learning.
FEW_PAGES = "SELECT * FROM events WHERE id BETWEEN 401 AND 1000"
DELETE_SOME = "DELETE FROM events WHERE id BETWEEN 401 AND 700; SELECT pg_stat_force_next_flush()"


def test_changes_are_noticed_after_the_counters_were_reset(db):
    assert db.run(DETAIL, FEW_PAGES)[0][1] == "model"
    db.run("SELECT pg_stat_reset()")
    db.run(DELETE_SOME)
    assert db.run(DETAIL, FEW_PAGES) == [(300, "count")]


def test_a_model_newer_than_the_snapshot_is_not_asked(db, connect):
    reader = connect()
    reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    db.run(DELETE_SOME)
    db.run("ANALYZE events")
    assert reader.run(DETAIL, FEW_PAGES) == [(600, "count")]
    reader.run("COMMIT; BEGIN ISOLATION LEVEL REPEATABLE READ")
    assert reader.run(DETAIL, FEW_PAGES)[0][1] == "model"


def test_the_callers_snapshot_of_the_statistics_stays(db):
    db.run("BEGIN; SET LOCAL stats_fetch_consistency = snapshot")
    taken = "SELECT pg_stat_get_numscans('events'::regclass), pg_stat_get_snapshot_timestamp()"
    before = db.run(taken)
    assert db.run(DETAIL, FEW_PAGES)[0][1] == "model"
    assert db.run(taken) == before


def test_writes_that_the_learner_has_yet_to_report_are_no_reset(db, connect):
    db.run("INSERT INTO events VALUES (0, 0, 0); SELECT ufl_qa.learn('events')")
    assert connect().value("SELECT state FROM ufl_qa.status") == "fresh"


def test_new_values_in_reused_space_are_planned_no_worse_than_stock(db):
    query = "SELECT * FROM events WHERE id > 60000"
    db.run("CREATE INDEX ON events (id); DELETE FROM events WHERE id <= 6000")
    db.run("VACUUM ANALYZE events")
    db.run("INSERT INTO events SELECT i, 0, 0 FROM generate_series(60001, 65000) i")
    learned = db.plan(query)["Plan Rows"]
    db.run("SET ufl_qa.enable = off")
    assert learned >= db.plan(query)["Plan Rows"] > 100


def test_without_counters_unvacuumed_pages_are_counted(db):
    db.run("SET track_counts = off")
    db.run(DELETE_SOME)
    assert db.run(DETAIL, FEW_PAGES) == [(300, "count")]
