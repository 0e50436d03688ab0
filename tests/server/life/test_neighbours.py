"""Beside other extensions that hook the planner and the executor, and behind a pooler."""

import shutil
import subprocess
from contextlib import closing

import pytest

from server.life import estate
from server.life.cluster import accepts, as_server, home, private_folder, wait_for
from server.life.estate import BY_KEY, CORRELATED, DECLARED, LEARNED, learned
from server.session import Session

FIT = f"SELECT ufl_qa.fit($$SELECT a, y FROM {BY_KEY}$$, 'y')::text"
WATCHERS = "pg_stat_statements,auto_explain"


@pytest.mark.parametrize("preloaded", [WATCHERS, f"ufl_qa,{WATCHERS}"])
def test_pg_stat_statements_and_auto_explain(spare, copy, preloaded):
    alone = spare.connect(copy).value(FIT)
    spare.start(f"shared_preload_libraries={preloaded}")
    db = spare.connect(copy)
    db.run("""CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset();
              SET pg_stat_statements.track = 'all'; SET pg_stat_statements.track_planning = on;
              SET auto_explain.log_min_duration = 0; SET auto_explain.log_analyze = on;
              SET auto_explain.log_nested_statements = on; SET auto_explain.log_level = notice;
              SET auto_explain.log_verbose = on; SET ufl_qa.observe = on""")
    for _ in range(3):
        db.run(f"SELECT y FROM {CORRELATED}")
        assert " rows=100 width" in db.connection.notices[-1]
    counted = "SELECT plans, calls, rows FROM pg_stat_statements WHERE query ^@ 'SELECT y FROM'"
    assert db.run(counted) == [(3, 3, 300)]

    assert db.value(FIT) == alone
    for source in (CORRELATED, BY_KEY):
        for call in ("approx_count(%s)", "approx_count(%s, max_error => 0)"):
            assert db.value(f"SELECT {call}", f"SELECT * FROM {source}") == estate.ROWS[source]
    explained = "SELECT actual_rows FROM ufl_qa.explain(%s, actual => true) LIMIT 1"
    assert db.value(explained, f"SELECT * FROM {BY_KEY}") == 2020

    db.run("SELECT ufl_qa.forget(); SELECT ufl_qa.learn(); SELECT pg_stat_statements_reset()")
    db.run(f"SELECT y FROM {DECLARED}")
    db.run("SELECT ufl_qa.learn_joins(array_agg(query)) FROM pg_stat_statements")
    assert learned(db) >= LEARNED


def test_hypopg(db, connect):
    if not db.run("SELECT FROM pg_available_extensions WHERE name = 'hypopg'"):
        pytest.skip("this server has no HypoPG")
    db.run("CREATE EXTENSION hypopg")
    nothing = "SELECT * FROM pairs WHERE a < 20 AND b >= 20"
    for first in ("hypopg", "ufl_qa"):
        session = connect()
        session.run(f"LOAD '{first}'")
        for columns in ("(a, b)", "(of_kind)", "(y) WHERE a = 7", "USING brin (b)", "((a + b))"):
            session.run("SELECT hypopg_create_index(%s)", f"CREATE INDEX ON pairs {columns}")
        assert learned(session) == LEARNED
        assert "btree_pairs_a_b" in session.plan(nothing)["Index Name"]
        session.plan("SELECT * FROM pairs WHERE a = 7 AND of_kind = 8 OR a + b = 4 OR y = 3")
        assert session.value("SELECT approx_count(%s)", nothing) == 0
        assert session.run("SELECT * FROM ufl_qa.explain(%s, actual => true)", nothing)
        assert session.value(FIT) == db.value(FIT)
        session.run("SET ufl_qa.enable = off")
        assert "Index Name" not in session.plan(nothing)


@pytest.fixture
def pooler(database):
    """The folder in which PgBouncer listens. It takes turns with its connections."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if not program:
        pytest.skip("PgBouncer is not installed")
    with private_folder() as folder:
        (folder / "ini").write_text(
            f"[databases]\n{database} = host={home()} user=postgres\n"
            f"[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 5432\nlisten_addr =\n"
            "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\n"
        )
        (folder / "ini").chmod(0o644)
        with subprocess.Popen(as_server(program, "--quiet", folder / "ini")) as process:
            try:
                wait_for(lambda: accepts(database, folder))
                yield str(folder)
            finally:
                process.kill()


def test_pgbouncer_in_transaction_mode(db, database, pooler):
    with (
        closing(Session(database, host=pooler)) as one,
        closing(Session(database, host=pooler)) as other,
    ):
        one.run("BEGIN; SET LOCAL ufl_qa.enable = off")
        assert learned(other) == LEARNED
        assert learned(one) == set()
        one.run("COMMIT")
        assert len({one.value("SELECT pg_backend_pid()") for _ in range(4)}) > 1

        one.run("SELECT ufl_qa.forget()")
        assert learned(other) == set()
        one.run("CALL ufl_qa.learn_all()")
        one.run("SELECT ufl_qa.learn_joins(%s)", [f"SELECT * FROM {DECLARED}"])
        one.run("SELECT ufl_qa.set_planner('muted', false)")
        assert learned(other) == learned(one) == LEARNED
        assert one.value(FIT) == one.value(FIT) == db.value(FIT)
        assert other.run(estate.SAVED) == other.run(estate.SAVED) == db.run(estate.SAVED)
        assert db.value("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == 0
