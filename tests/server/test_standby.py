"""A standby has the models, but none of the counters that tell of changes."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from server.session import Session

FEW_PAGES = "SELECT * FROM events WHERE id BETWEEN 401 AND 1000"
DETAIL = "SELECT estimate, method FROM ufl_qa.count_detail(%s)"


@pytest.fixture
def standby(db, database, monkeypatch):
    folder = Path(os.environ["PGHOST"]) / "standby"
    owner = folder.parent.stat()
    options = (folder.parent / "data/postmaster.opts").read_text()
    control = [Path(options.split()[0]).with_name("pg_ctl"), "--silent", "-D", folder]
    as_owner = {"check": True, "cwd": folder.parent, "user": owner.st_uid}
    subprocess.run(["pg_basebackup", "--no-sync", "-Rc", "fast", "-D", folder], check=True)
    subprocess.run(["chown", "-R", str(owner.st_uid), folder], check=True)
    listen = f"-k {folder} -c listen_addresses= -c fsync=off"
    subprocess.run([*control, "-o", listen, "-l", folder / "log", "start"], **as_owner)
    try:
        with monkeypatch.context() as patch:
            patch.setenv("PGHOST", str(folder))
            session = Session(database)
        yield session
        session.close()
    finally:
        subprocess.run([*control, "-m", "immediate", "stop"], **as_owner)
        shutil.rmtree(folder)


def test_a_standby_counts_where_a_change_could_hide(db, standby):
    def after(*statements):
        for statement in statements:
            db.run(statement)
        db.run("SELECT pg_logical_emit_message(true, '', '')")  # Its commit flushes the log.
        written = db.value("SELECT pg_current_wal_flush_lsn()::text")
        standby.wait_until("SELECT pg_last_wal_replay_lsn() >= %s", written)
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
    db.run("SELECT pg_logical_emit_message(true, '', '')")
    written = db.value("SELECT pg_current_wal_flush_lsn()::text")
    standby.wait_until("SELECT pg_last_wal_replay_lsn() >= %s", written)
    standby.run(f"SET ufl_qa.observe = on; {query}")
    assert standby.value("SELECT seen FROM ufl_qa.workloads('t')") == 1
    estimates = "SELECT * FROM ufl_qa.estimates(%s)"
    assert standby.run(estimates, query) == db.run(estimates, query)
