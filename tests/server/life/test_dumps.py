"""pg_dump and pg_restore, and the schema dumps of ORMs."""

from contextlib import closing

import psycopg2.errors
import pytest

from server.life import estate
from server.life.cluster import run
from server.life.estate import LEARNED, OPTIONS, SAVED, learned, learns_new_tables
from server.session import Session

GIVE_AWAY = """CREATE ROLE keeper LOGIN;
    DO $$ DECLARE name regclass; BEGIN
      FOR name IN SELECT relation FROM ufl_qa.learnable_tables LOOP
        EXECUTE format('ALTER TABLE %s OWNER TO keeper', name);
      END LOOP;
    END $$"""


def load(dump, *options):
    run("psql", "-Xq", "--set=ON_ERROR_STOP=1", *options, "empty", script=dump)


def assert_whole(restored, original):
    assert restored.run(SAVED) == original.run(SAVED)
    assert restored.run(OPTIONS) == original.run(OPTIONS)
    assert set(restored.column("SELECT state FROM ufl_qa.status")) == {"pending"}
    restored.run("ANALYZE kinds, shelves, pairs, muted, parted")
    assert learned(restored) == LEARNED


def test_a_plain_dump(db, database, empty):
    load(run("pg_dump", database), "--single-transaction")
    assert_whole(empty, db)
    assert learns_new_tables(empty)


def test_a_parallel_dump_and_another_over_it(db, database, empty, tmp_path):
    run("pg_dump", "--format=directory", "--jobs=3", "--no-sync", "-f", tmp_path / "d", database)
    for options in ((), ("--clean", "--if-exists")):
        run("pg_restore", "--jobs=3", *options, "--dbname=empty", tmp_path / "d")
        assert_whole(empty, db)
    assert learns_new_tables(empty)
    estate.assert_no_orphans(empty)


def test_a_forgotten_table_leaves_nothing_in_a_dump(db, connect, database):
    estate.forget_beside_work(db, connect(), "muted")
    dump = run("pg_dump", "--schema-only", database)
    assert dump.count("CREATE STATISTICS") == len(db.run(OPTIONS))


def test_a_table_left_out(database, empty):
    load(run("pg_dump", "--exclude-table=shelves", database))
    empty.run("CREATE TABLE shelves (place int, label text); ANALYZE kinds, pairs, muted, parted")
    assert learned(empty) == LEARNED - {estate.DECLARED}


@pytest.mark.parametrize(
    "part",
    [["--table=muted"], ["--schema=public", "--exclude-table=saved", "--clean", "--if-exists"]],
)
def test_a_table_or_a_schema_restores_without_the_extension(database, empty, part):
    dump = run("pg_dump", *part, database)
    assert "ufl_qa" not in dump
    load(dump)
    assert empty.value("SELECT count(*) FROM muted") == 4000


def test_an_ordinary_owner_dumps_and_restores(db, database, empty, tmp_path):
    db.run(GIVE_AWAY)
    empty.run("ALTER DATABASE empty OWNER TO keeper; CREATE EXTENSION ufl_qa")
    run("pg_dump", "-Ukeeper", "--format=custom", "--no-sync", "-f", tmp_path / "d", database)
    # Only its owner may comment on an extension, whichever it is.
    run("pg_restore", "-Ukeeper", "--no-comments", "--jobs=2", "--dbname=empty", tmp_path / "d")
    assert_whole(empty, db)
    assert empty.column("TABLE ufl_qa.learning_roles") == ["keeper"]
    owners = "SELECT DISTINCT stxowner::regrole::text, stxnamespace::regnamespace::text"
    assert empty.run(f"{owners} FROM pg_statistic_ext") == [("postgres", "ufl_qa")]


@pytest.mark.parametrize(
    "statistics",
    ["ufl_qa.mine ON a, b FROM public.mine", "ufl_qa.mine ON ufl_qa.marker('') FROM public.muted"],
)
def test_restoring_markers_opens_neither_our_schema_nor_anothers_table(db, connect, statistics):
    db.run("CREATE ROLE keeper LOGIN; GRANT CREATE ON SCHEMA public TO keeper")
    keeper = connect("keeper")
    keeper.run("CREATE TABLE mine (a int, b int)")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        keeper.run(f"CREATE STATISTICS {statistics}")


def test_a_restore_learns_new_tables_only_for_owners_who_asked(db, database, empty):
    db.run(f"""SELECT ufl_qa.forget(); {GIVE_AWAY}; CREATE ROLE heir;
               SET ROLE keeper; SELECT ufl_qa.learn('muted'); SELECT ufl_qa.learn(); RESET ROLE;
               ALTER TABLE pairs OWNER TO heir; ALTER ROLE keeper RENAME TO warden;
               DROP TABLE kinds, shelves, parted, saved CASCADE""")
    load(run("pg_dump", "--schema-only", database))
    assert empty.column("TABLE ufl_qa.learning_roles") == ["warden"]


def test_a_schema_dump_loads_into_a_test_database(database, empty):
    load(run("pg_dump", "--schema-only", "--no-privileges", "--no-owner", database))
    empty.run(f"""INSERT INTO kinds SELECT generate_series(1, 100);
                  INSERT INTO pairs {estate.PAIRS}; ANALYZE pairs""")
    assert estate.is_learned(empty)
    assert learns_new_tables(empty)


@pytest.mark.parametrize("place", ["", "SCHEMA ufl_qa"])
def test_rails_makes_the_schema_first(empty, place):
    empty.run('CREATE SCHEMA "ufl_qa"')
    empty.run(f'CREATE EXTENSION IF NOT EXISTS "ufl_qa" {place}')
    empty.run(f"DROP TABLE IF EXISTS pairs CASCADE; CREATE TABLE pairs AS {estate.PAIRS}")
    empty.run("ANALYZE pairs; SELECT ufl_qa.learn()")
    assert estate.is_learned(empty)
    empty.run("SELECT ufl_qa.forget(); DROP EXTENSION ufl_qa")
    assert empty.value("SELECT to_regnamespace('ufl_qa') IS NOT NULL") == bool(place)


@pytest.mark.parametrize(
    ("making", "reason"),
    [
        ("AUTHORIZATION guest", "belongs to guest"),
        ("; GRANT CREATE ON SCHEMA ufl_qa TO guest", "guest may create"),
        ("; GRANT CREATE ON SCHEMA ufl_qa TO PUBLIC", "PUBLIC may create"),
        ("; CREATE FUNCTION ufl_qa.learn(text) RETURNS int RETURN 1", "not empty"),
    ],
)
def test_a_schema_that_others_could_fill_is_refused(admin, making, reason):
    with closing(Session("postgres")) as session:
        session.run(f"BEGIN; CREATE ROLE guest; CREATE SCHEMA ufl_qa {making}")
        with pytest.raises(psycopg2.errors.DuplicateSchema, match=reason):
            session.run("CREATE EXTENSION ufl_qa")


def test_default_privileges_do_not_open_the_schema(empty):
    empty.run("ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO PUBLIC; CREATE EXTENSION ufl_qa")
    assert not empty.value("SELECT has_schema_privilege('public', 'ufl_qa', 'CREATE')")
