"""Learning a table at a time, and taking it back."""

import threading

import psycopg2.errors
import pytest

CORRELATED = "SELECT * FROM {} WHERE a = 7 AND b = 7"
STATES = "SELECT relation::text, state FROM ufl_qa.status ORDER BY 1"


@pytest.fixture(autouse=True)
def tables(db):
    db.run(
        """CREATE SCHEMA other;
           CREATE TABLE one AS SELECT i % 20 AS a, i % 20 AS b FROM generate_series(1, 2000) i;
           CREATE TABLE other.two AS TABLE one;
           CREATE TABLE parts (LIKE one) PARTITION BY LIST (a);
           CREATE TABLE seven PARTITION OF parts FOR VALUES IN (7);
           CREATE TABLE rest PARTITION OF parts DEFAULT;
           INSERT INTO parts TABLE one; ANALYZE one, other.two, parts"""
    )


def is_used(session, table="one"):
    return session.plan(CORRELATED.format(table))["Plan Rows"] == 100


def test_a_trial_changes_only_its_own_session(db, connect):
    db.run("SELECT ufl_qa.learn('one', planner => false)")
    trial = connect()
    trial.run("SET ufl_qa.enable = 'all'")
    assert (is_used(db), is_used(trial)) == (False, True)
    db.run("ANALYZE one")
    assert (is_used(db), is_used(trial)) == (False, True)
    assert db.value("SELECT method FROM ufl_qa.count_detail('one WHERE a = 7')") != "sample"


def test_set_planner_reaches_cached_plans_and_learns_nothing(db, connect):
    learned_at = db.value("SELECT learned_at FROM ufl_qa.learn('one', '1MB')")
    other = connect()
    other.run(f"PREPARE correlated AS {CORRELATED.format('one')}")
    for planner, rows in ((True, 100), (False, 5), (True, 100)):
        db.run("SELECT ufl_qa.set_planner('one', %s)", planner)
        assert other.plan("EXECUTE correlated")["Plan Rows"] == rows
        assert db.run("SELECT learned_at, planner FROM ufl_qa.status") == [(learned_at, planner)]
    assert db.value("SELECT ufl_qa.marker_options('one'::regclass)") == "budget=1048576"


def test_set_planner_covers_partitions_to_come(db):
    db.run("SELECT ufl_qa.learn('parts'); SELECT ufl_qa.set_planner('parts', false)")
    db.run("CREATE TABLE later PARTITION OF parts FOR VALUES IN (99)")
    assert db.column("SELECT planner FROM ufl_qa.status") == [False] * 3


def test_set_planner_needs_a_learned_table_of_ones_own(db):
    with pytest.raises(psycopg2.errors.InvalidParameterValue, match='"one" is not learned'):
        db.run("SELECT ufl_qa.set_planner('one', true)")
    db.run("SELECT ufl_qa.learn('one'); CREATE ROLE visitor; SET ROLE visitor")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        db.run("SELECT ufl_qa.set_planner('one', false)")
    db.run("CALL ufl_qa.learn_all(planner => false)")
    assert "owns no table" in db.connection.notices[-1]


def test_learn_all_skips_and_lists_what_is_locked(db, connect):
    connect().run("BEGIN; LOCK rest IN SHARE MODE")
    assert db.value("CALL ufl_qa.learn_all()") == "{rest}"
    db.run("CREATE TABLE later (a integer)")
    assert db.run(STATES) == [
        ("later", "pending"),
        ("one", "fresh"),
        ("other.two", "fresh"),
        ("seven", "fresh"),
    ]


def test_learn_all_takes_one_schema_and_keeps_the_options_that_are_not_given(db):
    db.run("SELECT ufl_qa.learn('other.two', clusters => 8)")
    assert db.value("CALL ufl_qa.learn_all('other', planner => false)") == "{}"
    db.run("CREATE TABLE other.later (a integer)")
    assert db.run(STATES) == [("other.two", "fresh")]
    assert db.value("SELECT ufl_qa.marker_options('other.two'::regclass)") == "clusters=8 planner=0"


def test_learn_all_commits_after_each_table(db):
    db.run("CALL ufl_qa.learn_all()")
    assert db.value("SELECT count(DISTINCT xmin::text) FROM pg_statistic_ext") == 5


def test_a_forgotten_partition_stays_forgotten_and_an_attached_one_is_learned(db):
    db.run("SELECT ufl_qa.learn('parts'); SELECT ufl_qa.forget('rest')")
    db.run(
        """ALTER TABLE parts ADD c integer;
           CREATE TABLE other.rest (LIKE parts) PARTITION BY LIST (b);
           CREATE TABLE below PARTITION OF other.rest DEFAULT"""
    )
    db.run("ALTER TABLE parts ATTACH PARTITION other.rest FOR VALUES IN (99)")
    assert db.run(STATES) == [("below", "pending"), ("seven", "fresh")]


@pytest.mark.parametrize("command", ["SELECT ufl_qa.learn('one')", "ANALYZE one"])
def test_learning_shows_its_progress_and_blocks_no_writer(db, connect, command):
    db.run("SELECT ufl_qa.learn('one')")
    learner = connect()
    seen = threading.Event()

    def learn():
        learner.run("BEGIN")
        while not seen.is_set():
            learner.run(command)

    thread = threading.Thread(target=learn)
    thread.start()
    try:
        db.wait_until(
            """SELECT EXISTS (SELECT FROM ufl_qa.progress
               WHERE relation = 'one'::regclass AND rows_read = 2000
                 AND blocks_done = blocks_total)"""
        )
        db.run("SET lock_timeout = '5s'; UPDATE one SET b = 0 WHERE a = 1")
    finally:
        seen.set()
        thread.join()
    assert db.run("TABLE ufl_qa.progress") == []
