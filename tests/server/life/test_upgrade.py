"""pg_upgrade. `scripts/test upgrade` provides the older server."""

import os
from pathlib import Path

import pytest

from server.life import estate
from server.life.cluster import new_cluster
from server.life.estate import LEARNED, OPTIONS, SAVED, learned
from server.shop import estimate

KEPT = (
    SAVED,
    OPTIONS,
    "SELECT relation::text, learned_at, bytes, joins FROM ufl_qa.status ORDER BY 1",
)


@pytest.mark.skipif("UPGRADE_FROM" not in os.environ, reason="needs an older server")
def test_models_come_through_pg_upgrade(admin):
    with new_cluster(Path(os.environ["UPGRADE_FROM"])) as old, new_cluster() as new:
        old.initialize()
        old.start()
        db = old.connect()
        estate.build(db)
        db.run("CREATE TABLE forgotten (a int)")
        estate.forget_beside_work(db, old.connect(), "forgotten")
        before = [db.run(query) for query in KEPT]
        old.stop()

        new.initialize()
        new.tool(
            "pg_upgrade",
            "--no-sync",
            "-U",
            "postgres",
            "-b",
            old.programs,
            "-d",
            old.data,
            "-D",
            new.data,
        )
        new.start()
        db = new.connect()
        assert [db.run(query) for query in KEPT] == before
        # PostgreSQL 18 carries its own statistics over, so there may be no ANALYZE for a long time.
        assert learned(db) == LEARNED
        assert estate.learns_new_tables(db)

        shifted = "pairs WHERE a = 7 AND b = 8"
        db.run("UPDATE pairs SET b = 8 WHERE a = 7")
        assert db.value("SELECT approx_count(%s)", f"SELECT * FROM {shifted}") == 100
        db.run("ANALYZE pairs")
        assert estimate(db, shifted) == 100
        estate.assert_no_orphans(db)
        db.run("DROP TABLE saved; DROP EXTENSION ufl_qa")
        assert db.value("SELECT to_regnamespace('ufl_qa')") is None
