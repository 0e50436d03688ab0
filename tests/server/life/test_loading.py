"""Learning a table that has just been loaded, before anything has analyzed it."""

import pytest

from server.life.estate import NO_AUTOVACUUM
from server.shop import estimate

TABLES = f"""CREATE TABLE makes (id int PRIMARY KEY, land text) {NO_AUTOVACUUM};
             CREATE TABLE cars (make int REFERENCES makes, line text, note text) {NO_AUTOVACUUM}"""
LOAD = """INSERT INTO makes SELECT i, 'land ' || i % 5 FROM generate_series(0, 49) i;
          INSERT INTO cars SELECT i % 50, i % 10, '' FROM generate_series(1, 5000) i"""
BULKY = f"{LOAD}; UPDATE cars SET note = repeat('x', 500); ANALYZE makes, cars"
JOIN = "cars JOIN makes ON id = make"
ROWS = {
    "cars": 5000,
    "makes": 50,
    "cars WHERE line = '3'": 500,
    "cars WHERE line = '3' AND make = 13": 100,
    JOIN: 5000,
    f"{JOIN} WHERE land = 'land 3' AND line = '3'": 500,
}
BY_NAME = "SELECT ufl_qa.learn('makes'), ufl_qa.learn('cars')"
BY_JOIN = f"SELECT ufl_qa.learn_joins(ARRAY['SELECT FROM {JOIN}'])"
BLOCK = "DECLARE locked regclass[]; BEGIN CALL ufl_qa.learn_all(skipped => locked);"
TRUNCATED = [BULKY, "TRUNCATE makes, cars"]


@pytest.mark.parametrize(
    ("history", "learning"),
    [
        ([], BY_NAME),
        ([], BY_JOIN),
        ([], "SELECT ufl_qa.learn()"),
        ([], "CALL ufl_qa.learn_all()"),
        (TRUNCATED, BY_NAME),
        (TRUNCATED, BY_JOIN),
        ([BULKY, "DELETE FROM cars; DELETE FROM makes"], BY_NAME),
    ],
)
def test_estimates_are_on_the_right_scale(db, connect, history, learning):
    for statement in (TABLES, *history, LOAD, learning):
        db.run(statement)
    other = connect()
    assert {source: estimate(other, source) for source in ROWS} == pytest.approx(ROWS, rel=0.05)


@pytest.mark.parametrize(
    ("call", "transactions"),
    [
        ("CALL ufl_qa.learn_all()", 2),
        (f"DO $$ {BLOCK} END $$", 2),
        ("BEGIN; CALL ufl_qa.learn_all(); COMMIT", 1),
        ("SELECT 1; CALL ufl_qa.learn_all()", 1),
        ("SELECT migrate()", 1),
        (f"DO $$ {BLOCK} EXCEPTION WHEN no_data_found THEN END $$", 1),
    ],
)
def test_learn_all_commits_only_where_it_may(db, call, transactions):
    db.run(f"""SELECT ufl_qa.forget(); {TABLES}; {LOAD};
               CREATE FUNCTION migrate() RETURNS void LANGUAGE plpgsql AS '{BLOCK} END'""")
    db.run(call)
    assert estimate(db, "cars WHERE line = '3' AND make = 13") == 100
    writers = """SELECT count(DISTINCT xmin::text) FROM pg_statistic_ext
                 WHERE stxrelid IN ('makes'::regclass, 'cars'::regclass)"""
    assert db.value(writers) == transactions
