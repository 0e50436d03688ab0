"""Leaving: on purpose, and because the library's file is gone."""

import os
import re
import shutil
from contextlib import closing

import psycopg2.errors
import pytest

from server.life import estate
from server.life.cluster import home, private_folder, run
from server.life.estate import CORRELATED, LEARNED, learned
from server.scripts import SCRIPTS
from server.session import Session

CATALOGS = """SELECT relname::text FROM pg_class
              WHERE relnamespace = 'pg_catalog'::regnamespace AND relkind = 'r'"""


def census(db):
    """The rows of each catalog, but for the statistics of catalogs, which come with time."""
    counts = {name: db.value(f"SELECT count(*) FROM {name}") for name in db.column(CATALOGS)}
    counts["pg_statistic"] = db.value("SELECT count(*) FROM pg_statistic WHERE starelid >= 16384")
    return counts


@pytest.mark.parametrize(
    "removal", ["SELECT ufl_qa.forget(); DROP EXTENSION ufl_qa", "DROP EXTENSION ufl_qa CASCADE"]
)
def test_no_trace_is_left(empty, removal):
    empty.run(estate.TABLES)
    before = census(empty)
    empty.run("CREATE EXTENSION ufl_qa; SELECT ufl_qa.learn()")
    with closing(Session("empty")) as other:
        estate.forget_beside_work(empty, other, "muted")
    empty.run("ANALYZE pairs, ufl_qa.store")
    empty.run("SELECT ufl_qa.learn_joins(%s)", [f"SELECT * FROM {estate.DECLARED}"])
    empty.run(removal)
    assert census(empty) == before
    assert learned(empty) == set()


def test_forgetting_leaves_no_trace_beside_an_idle_session(empty):
    empty.run(estate.TABLES)
    empty.run("CREATE EXTENSION ufl_qa")
    before = census(empty)
    empty.run("SELECT ufl_qa.learn(); ANALYZE pairs")
    with closing(Session("empty")) as other:
        other.run(f"SELECT count(*) FROM {CORRELATED}")
        empty.run("SELECT ufl_qa.forget()")
    assert census(empty) == before


def test_stored_models_keep_the_extension_from_being_dropped_by_accident(db):
    with pytest.raises(psycopg2.errors.DependentObjectsStillExist, match="table saved"):
        db.run("SELECT ufl_qa.forget(); DROP EXTENSION ufl_qa")


def test_the_way_out_without_the_library(spare, copy):
    stage = home().parent / "stage"
    if not stage.exists():
        pytest.skip("only a server that can be moved can lose a file here")
    readme = (SCRIPTS.parent / "README.md").read_text()
    (way_out,) = re.findall(r"```sql\n(.*?)```", readme.partition("## Limits")[2], re.DOTALL)
    with private_folder() as folder:
        without = shutil.ignore_patterns("ufl_qa.so")
        shutil.copytree(stage, folder / "s", symlinks=True, ignore=without, copy_function=os.link)
        spare.start(programs=folder / "s" / spare.programs.relative_to(stage))
        db = spare.connect(copy)
        with pytest.raises(psycopg2.errors.UndefinedFile):
            db.run(f"SELECT * FROM {CORRELATED}")
        assert "kind 100" in run("pg_dump", "-h", spare.folder, "--exclude-table=saved", copy)
        db.run("""CREATE TABLE later (a int); SELECT * FROM later; ALTER TABLE pairs ADD extra int;
                  CREATE TABLE parted_rest PARTITION OF parted DEFAULT; DROP TABLE muted""")
        db.run(way_out)
        db.run(
            "UPDATE pairs SET extra = 1; ANALYZE pairs, parted; CREATE TABLE muted AS TABLE parted"
        )
        assert learned(db) == set()
        db.run("BEGIN; DROP TABLE saved; DROP EXTENSION ufl_qa; ROLLBACK")
        spare.stop()

    spare.start()
    db = spare.connect(copy)
    db.run("SELECT ufl_qa.forget()")
    assert estate.stored_rows(db) == 0
    db.run("SELECT ufl_qa.learn()")
    assert learned(db) >= LEARNED - {estate.DECLARED}
