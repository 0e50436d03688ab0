"""Every way to alter a learned table or its owner."""

import pytest

from server.life import estate
from server.life.cluster import private_folder
from server.life.estate import BY_KEY, CORRELATED, DECLARED, LEARNED, learned, learns_new_tables
from server.shop import estimate

PREPARATION = """CREATE ROLE heir; CREATE SCHEMA attic; CREATE TABLE elder ();
    CREATE INDEX by_y ON pairs (y);
    CREATE TYPE shape AS (id int, a int, b int, of_kind int, lies_at int, y numeric);
    CREATE ACCESS METHOD other_heap TYPE TABLE HANDLER heap_tableam_handler;
    CREATE RULE quiet AS ON DELETE TO pairs DO ALSO NOTHING"""
# Each is a list of what may follow ALTER TABLE pairs.
HARMLESS = [
    ["OF shape", "NOT OF", "INHERIT elder", "NO INHERIT elder"],
    ["ADD extra int DEFAULT 5", "ALTER extra TYPE oid", "RENAME extra TO spare", "DROP spare"],
    [
        "ALTER a SET DEFAULT 1",
        "ALTER a DROP DEFAULT",
        "ALTER a SET NOT NULL",
        "ALTER a DROP NOT NULL",
    ],
    ["ALTER id ADD GENERATED ALWAYS AS IDENTITY", "ALTER id RESTART", "ALTER id DROP IDENTITY"],
    ["ALTER a SET STATISTICS 500", "ALTER a SET (n_distinct = 40)", "ALTER a RESET (n_distinct)"],
    ["ALTER y SET STORAGE EXTERNAL", "ALTER y SET COMPRESSION pglz", "ALTER a TYPE int"],
    ["ADD CONSTRAINT c CHECK (a < 50) NOT VALID", "VALIDATE CONSTRAINT c", "DROP CONSTRAINT c"],
    ["ALTER CONSTRAINT pairs_of_kind_fkey DEFERRABLE", "RENAME CONSTRAINT pairs_pkey TO by_id"],
    ["DISABLE TRIGGER ALL", "ENABLE TRIGGER ALL", "DISABLE RULE quiet", "ENABLE RULE quiet"],
    ["ENABLE ROW LEVEL SECURITY", "FORCE ROW LEVEL SECURITY", "DISABLE ROW LEVEL SECURITY"],
    ["CLUSTER ON by_y", "SET WITHOUT CLUSTER", "SET (fillfactor = 90)", "RESET (fillfactor)"],
    ["REPLICA IDENTITY FULL", "OWNER TO heir", "OWNER TO CURRENT_USER"],
    ["RENAME a TO c; ALTER TABLE pairs RENAME c TO a"],
    ["RENAME TO twos; ALTER TABLE twos RENAME TO pairs"],
    ["SET SCHEMA attic; ALTER TABLE attic.pairs SET SCHEMA public"],
]
REWRITING = [
    "ALTER b TYPE bigint",
    "ALTER of_kind TYPE bigint, ALTER lies_at TYPE smallint",
    "ADD luck float8 DEFAULT random()",
    "ADD twice int GENERATED ALWAYS AS (2 * a) STORED",
    "ALTER twice DROP EXPRESSION",
    "SET UNLOGGED",
    "SET LOGGED",
    "SET ACCESS METHOD other_heap",
]
COUNT = "SELECT approx_count(%s)"


def test_every_alter_table(db, connect):
    db.run(PREPARATION)
    other = connect()
    for changes in HARMLESS:
        for change in changes:
            db.run(f"ALTER TABLE pairs {change}")
            assert learned(other) == LEARNED, change
    for change in REWRITING:
        db.run(f"ALTER TABLE pairs {change}")
        for source in (CORRELATED, BY_KEY):
            assert other.value(COUNT, f"SELECT * FROM {source}") == estate.ROWS[source], change
        db.run("ANALYZE pairs")
        assert learned(other) == LEARNED, change
    estate.assert_no_orphans(db)


def test_a_move_to_another_tablespace(db):
    with private_folder() as folder:
        db.run("CREATE TABLESPACE elsewhere LOCATION %s", str(folder))
        for place in ("elsewhere", "pg_default"):
            db.run(f"ALTER TABLE pairs SET TABLESPACE {place}")
            assert estate.is_learned(db)
            db.run("ANALYZE pairs")
            assert learned(db) == LEARNED
        db.run("DROP TABLESPACE elsewhere")


def test_maintenance_of_the_store_keeps_the_models(db, connect):
    for command in ("VACUUM FULL", "VACUUM FREEZE", "REINDEX TABLE", "REINDEX TABLE CONCURRENTLY"):
        db.run(f"{command} ufl_qa.store")
        assert learned(connect()) == LEARNED, command
    db.run("ANALYZE pairs")
    estate.assert_no_orphans(db)


def test_columns_that_trade_names_keep_their_own_models(db):
    db.run("""ALTER TABLE pairs RENAME b TO x; ALTER TABLE pairs RENAME of_kind TO b;
              ALTER TABLE pairs DROP lies_at; ALTER TABLE pairs ADD lies_at int DEFAULT 2""")
    assert estimate(db, "pairs WHERE a = 7 AND x = 7") == 100
    assert estimate(db, "pairs WHERE a = 7 AND b = 7") < 10
    assert not estate.is_learned(db, DECLARED)
    assert db.value(COUNT, f"SELECT * FROM {DECLARED}") == 0


@pytest.mark.parametrize("manner", ["", "CONCURRENTLY"])
def test_detach_and_attach(db, connect, manner):
    other = connect()
    joined = "parted JOIN kinds ON id = a WHERE name = 'kind 7'"
    db.run("SELECT ufl_qa.learn_joins(%s)", [f"SELECT * FROM {joined}"])
    assert other.value(COUNT, f"SELECT * FROM {joined}") == 100
    db.run(f"ALTER TABLE parted DETACH PARTITION parted_low {manner}")
    assert other.value(COUNT, f"SELECT * FROM {joined}") == 0
    assert estimate(other, "parted_low WHERE a = 7 AND b = 7") == 100
    db.run("""SELECT ufl_qa.forget('parted_low'); INSERT INTO parted_low TABLE parted_low;
              ALTER TABLE parted ATTACH PARTITION parted_low FOR VALUES FROM (0) TO (20)""")
    assert other.value(COUNT, f"SELECT * FROM {joined}") == 200
    db.run("ANALYZE parted")
    assert estimate(other, estate.IN_PARTITION) == 200
    assert estimate(other, joined) == pytest.approx(200, rel=0.2)
    db.run("DROP TABLE parted")
    estate.assert_no_orphans(db)


def test_a_table_swapped_in_by_rename(db, connect):
    other = connect()
    other.run(f"PREPARE declared AS SELECT * FROM {DECLARED}; EXECUTE declared")
    db.run("""CREATE TABLE next (LIKE shelves INCLUDING ALL);
              INSERT INTO next SELECT 101 - place, label FROM shelves;
              ALTER TABLE shelves RENAME TO last; ALTER TABLE next RENAME TO shelves""")
    assert other.plan("EXECUTE declared")["Plan Rows"] < 200
    db.run("UPDATE shelves SET place = 101 - place; DROP TABLE last; ANALYZE shelves")
    assert learned(other) == LEARNED
    estate.assert_no_orphans(db)


def test_a_table_that_a_rule_turns_into_a_view_is_forgotten(db):
    if db.connection.server_version >= 160000:
        pytest.skip("only PostgreSQL 15 does that")
    db.run("""TRUNCATE muted; CREATE RULE "_RETURN" AS ON SELECT TO muted
              DO INSTEAD SELECT a, b FROM pairs""")
    assert "muted" not in dict(db.run(estate.OPTIONS))
    estate.assert_no_orphans(db)


def test_a_learning_role_is_renamed_and_dropped(db):
    db.run("""SELECT ufl_qa.forget(); CREATE ROLE keeper; GRANT CREATE ON SCHEMA public TO PUBLIC;
              ALTER TABLE pairs OWNER TO keeper; SET ROLE keeper; SELECT ufl_qa.learn(); RESET ROLE;
              ALTER ROLE keeper RENAME TO warden; CREATE ROLE keeper""")
    for role, learns in (("warden", True), ("keeper", False)):
        db.run(f"SET ROLE {role}")
        assert learns_new_tables(db) == learns
    db.run("RESET ROLE; REASSIGN OWNED BY warden TO keeper; DROP ROLE warden")
    assert estate.is_learned(db)
    assert db.run("TABLE ufl_qa.learning_roles") == []
    db.run("DROP OWNED BY keeper; DROP ROLE keeper")
    estate.assert_no_orphans(db)


def test_an_owner_needs_no_right_to_our_functions(db, connect):
    db.run("""CREATE ROLE keeper LOGIN; CREATE SCHEMA own AUTHORIZATION keeper;
              REVOKE ALL ON ALL ROUTINES IN SCHEMA ufl_qa, public FROM PUBLIC;
              REVOKE ALL ON ALL TABLES IN SCHEMA ufl_qa FROM PUBLIC;
              REVOKE ALL ON SCHEMA ufl_qa FROM PUBLIC""")
    keeper = connect("keeper")
    keeper.run(f"SET search_path = own; {estate.TABLES}")
    assert learned(keeper) == set(estate.ROWS) - {DECLARED}
    keeper.run("""CREATE TABLE copied (LIKE pairs INCLUDING ALL);
                  CREATE STATISTICS s ON a, b FROM copied;
                  ALTER TABLE parted DETACH PARTITION parted_low; DROP SCHEMA own CASCADE""")
    estate.assert_no_orphans(db)
