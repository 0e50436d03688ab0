"""Short of memory, a call succeeds or fails, plans and ANALYZE do without us, and all goes on."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

import psycopg2.errors
import pytest

from server.session import loaded_database

TABLES = """
CREATE TABLE shops (id int PRIMARY KEY, town int, area float8) WITH (autovacuum_enabled = off);
INSERT INTO shops SELECT i, i % 40, sqrt(i) FROM generate_series(0, 999) i;
CREATE TABLE sales WITH (autovacuum_enabled = off) AS
  SELECT i, i % 1000 AS shop, i % 97 AS a, i % 97 / 3 AS b, i / 2 AS pair, sin(i) AS y,
         md5((i % 150)::text) AS note
  FROM generate_series(1, 6000) i;
CREATE INDEX ON sales (a);
CREATE INDEX ON sales (b);
CREATE VIEW joined AS SELECT y, a, area, note, town::text FROM sales JOIN shops ON shop = id;
CREATE TABLE kept AS SELECT matrix, model, matrix::text AS matrix_text, model::text AS model_text
  FROM ufl_qa.cofactors('joined') matrix, ufl_qa.fit(matrix, 'y') model;
-- These use up every scrap of the heap.
CREATE TABLE nodes AS
  SELECT format('{%s}', string_agg(format('"%s":[[[[[]]]]]', n), ',')) AS json
  FROM generate_series(1, 20000) n;
ANALYZE;
SELECT ufl_qa.learn_joins('{TABLE joined}');
-- The planner itself learns rows that are newer than the model.
INSERT INTO sales SELECT * FROM sales LIMIT 600"""
FILTER = "SELECT FROM sales WHERE a < 9 AND b < 3"
JOIN = "SELECT FROM sales JOIN shops ON shop = id WHERE a < 9 AND b < 3 AND town < area"
CALLS = {
    "streamed": "sum(estimate) FROM fit_regression('joined', 'y')",
    "materialized": "sum(estimate) FROM fit_regression('joined', 'y', method => 'materialized')",
    "robust": "sum(std_error) FROM fit_regression('joined', 'y', std_errors => 'hc1')",
    "clustered": "sum(std_error) FROM fit_regression('joined', 'y', cluster_by => 'a')",
    "folds": """sum(estimate) FROM fit_regression('joined', 'y', exclude => '{note}',
                                                  penalty => 'lasso', folds => 3)""",
    "cofactors_by": "count(*) FROM ufl_qa.cofactors_by('SELECT pair, y, a FROM sales', '{pair}')",
    "cofactor_agg": "length(ufl_qa.cofactor_agg(j)::text) FROM joined j",
    "matrix out": "hashtext(matrix::text) FROM kept",
    "matrix in": "pg_column_size(matrix_text::ufl_qa.cofactor_matrix) FROM kept",
    "matrix sent": "length(ufl_qa.cofactor_matrix_send(matrix)) FROM kept",
    "model out": "hashtext(model::text) FROM kept",
    "model in": "pg_column_size(model_text::ufl_qa.model) FROM kept",
    "learn": "state FROM ufl_qa.learn('sales')",
    "learn_joins": "count(*) FROM ufl_qa.learn_joins('{TABLE joined}')",
    "tune": f"count(*) FROM ufl_qa.tune(ARRAY['{FILTER}'])",
    "a count": f"approx_count('{FILTER}', max_error => 0)",
    "a count of a join": f"approx_count('{JOIN}', max_error => 0)",
    "a count of groups": "approx_count('SELECT DISTINCT note FROM sales', max_error => 0.1) > 0",
}
HEADROOMS_KB = (0, 300, 900, 2700)


@pytest.fixture(scope="module")
def loaded(admin, template):
    with loaded_database(admin, template, "memory_cap", TABLES) as session:
        yield session


@pytest.fixture
def db(loaded):
    loaded.reconnect()
    return loaded


def start_afresh(db):
    """A new backend has no freed memory to fall back on."""
    db.reconnect()
    db.run("LOAD 'ufl_qa'; SET jit = off; SET max_stack_depth = '500kB'")
    # A stack that cannot grow ends any process, so it grows now.
    with pytest.raises(psycopg2.errors.StatementTooComplex):
        db.run("SELECT (repeat('[', 100000))::json")


@contextmanager
def capped(db, headroom_kb):
    pid = db.connection.get_backend_pid()
    owner = Path(f"/proc/{pid}").stat()

    def set_cap(size):
        command = ["prlimit", f"--pid={pid}", f"--as={size}:"]
        subprocess.run(command, check=True, user=owner.st_uid, group=owner.st_gid)

    set_cap((db.kilobytes("VmSize") + headroom_kb) * 1024)
    try:
        yield
    finally:
        if not db.connection.closed:
            set_cap("unlimited")


def undone(db, statement):
    """Runs the statement and rolls it back."""
    try:
        return db.run(f"BEGIN; {statement}")
    finally:
        if not db.connection.closed:
            db.run("ROLLBACK")


def planned_rows(db):
    return [db.plan(query)["Plan Rows"] for query in (FILTER, JOIN)]


@pytest.mark.parametrize("name", CALLS)
def test_under_a_cap_a_call_is_right_or_out_of_memory(db, name):
    call = f"SELECT {CALLS[name]}"
    right = undone(db, call)
    failures = 0
    for headroom in HEADROOMS_KB:
        start_afresh(db)
        try:
            with capped(db, headroom):
                assert undone(db, call) == right
            if not db.connection.notices:
                break
        except psycopg2.errors.OutOfMemory:
            failures += 1
        assert undone(db, call) == right
    assert failures > 0


@pytest.mark.parametrize("kind", ["model", "cofactor_matrix"])
def test_a_sessions_first_exception_may_be_for_the_last_byte(db, kind):
    for headroom in range(1500, 3000, 150):
        start_afresh(db)
        with capped(db, headroom), pytest.raises(psycopg2.errors.OutOfMemory):
            db.run(f"SELECT json::ufl_qa.{kind} FROM nodes")


def test_under_a_cap_the_planner_does_without_the_models(db):
    learned = planned_rows(db)
    outcomes = []
    for headroom in (*range(0, 1000, 125), 20_000):
        start_afresh(db)
        db.run("SET ufl_qa.enable = off")
        stock = planned_rows(db)
        db.run("RESET ufl_qa.enable")
        try:
            with capped(db, headroom):
                outcomes.append(planned_rows(db))
        except psycopg2.errors.OutOfMemory as error:
            assert error.diag.source_file != "boundary.cc", "only the server may fail a plan"
        assert planned_rows(db) == learned
        assert db.connection.notices == []
    assert outcomes[-1] == learned
    assert stock[0] != learned[0]
    assert stock[0] in [rows for rows, _ in outcomes]


@pytest.mark.parametrize("headroom", [2500, 3500])
def test_under_a_cap_analyze_only_warns(db, headroom):
    start_afresh(db)
    db.run("BEGIN; SET LOCAL default_statistics_target = 1")
    with capped(db, headroom):
        db.run("ANALYZE sales")
    assert db.connection.notices
    assert all("could not learn" in n and "out of memory" in n for n in db.connection.notices)
    assert db.value("SELECT reltuples FROM pg_class WHERE relname = 'sales'") == 6600
    db.run("ANALYZE sales")
    assert db.value(f"SELECT source FROM ufl_qa.explain('{FILTER}') WHERE depth = 0") == "model"


def test_past_the_limit_learn_fails_and_the_old_model_serves(db):
    learned = planned_rows(db)
    db.reconnect()
    db.run("SET ufl_qa.memory_limit = '1MB'")
    with pytest.raises(psycopg2.errors.ConfigurationLimitExceeded, match="memory_limit"):
        db.run("SELECT ufl_qa.learn('sales')")
    assert planned_rows(db) == learned
    assert undone(db, f"SELECT {CALLS['tune']}") == [(1,)]


@pytest.mark.parametrize("statement", ["ANALYZE sales", f"SELECT {CALLS['learn_joins']}"])
def test_past_the_limit_other_learning_only_warns(db, statement):
    count = f"SELECT count(*) FROM ({FILTER}) q"
    before = db.value(count)
    db.run("BEGIN; INSERT INTO sales TABLE sales; SET ufl_qa.memory_limit = '1MB'")
    db.run(statement)
    assert db.connection.notices
    assert all("could not learn" in n and "memory_limit" in n for n in db.connection.notices)
    assert db.value(count) == 2 * before
