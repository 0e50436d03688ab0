"""A small database that uses all that the extension keeps, and the signs that it is whole."""

from server.session import Session
from server.shop import estimate

PAIRS = """SELECT i AS id, i % 40 AS a, i % 40 AS b, greatest(i % 200 - 99, 1) AS of_kind,
                  greatest(i % 200 - 99, 1) AS lies_at, i % 40 * 2.5 + i % 7 AS y
           FROM generate_series(1, 4000) i"""
# Or it would learn, and hold locks, at moments of its own choosing.
NO_AUTOVACUUM = "WITH (autovacuum_enabled = off)"
TABLES = f"""
CREATE TABLE kinds (id int PRIMARY KEY, name text) {NO_AUTOVACUUM};
INSERT INTO kinds SELECT i, 'kind ' || i FROM generate_series(1, 100) i;
CREATE TABLE shelves {NO_AUTOVACUUM} AS SELECT id AS place, name AS label FROM kinds;
CREATE TABLE pairs {NO_AUTOVACUUM} AS {PAIRS};
ALTER TABLE pairs ADD PRIMARY KEY (id), ADD FOREIGN KEY (of_kind) REFERENCES kinds;
CREATE TABLE muted {NO_AUTOVACUUM} AS SELECT a, b FROM pairs;
CREATE TABLE parted (a int, b int) PARTITION BY RANGE (a);
CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (0) TO (20) {NO_AUTOVACUUM};
CREATE TABLE parted_high PARTITION OF parted FOR VALUES FROM (20) TO (40) {NO_AUTOVACUUM};
INSERT INTO parted TABLE muted;
ANALYZE kinds, shelves, pairs, muted, parted;
"""
CORRELATED = "pairs WHERE a = 7 AND b = 7"
IN_PARTITION = "parted WHERE a = 7 AND b = 7"
MUTED = "muted WHERE a = 7 AND b = 7"
BY_KEY = "pairs JOIN kinds ON kinds.id = of_kind WHERE name = 'kind 1'"
DECLARED = "pairs JOIN shelves ON place = lies_at WHERE label = 'kind 1'"
# PostgreSQL's own estimates are a fortieth of these, or less.
ROWS = {CORRELATED: 100, IN_PARTITION: 100, MUTED: 100, BY_KEY: 2020, DECLARED: 2020}
LEARNED = {CORRELATED, IN_PARTITION, BY_KEY, DECLARED}
SAVED = "SELECT model::text, cofactors::text, ufl_qa.predict(model, '{\"a\": 3}') FROM saved"
OPTIONS = """SELECT relation::regclass::text, ufl_qa.marker_options(relation)
             FROM ufl_qa.markers ORDER BY 1"""


def build(db: Session) -> None:
    db.run(f"CREATE EXTENSION ufl_qa; {TABLES}")
    db.run("""CREATE TABLE saved AS SELECT ufl_qa.fit('SELECT a, y FROM pairs', 'y') AS model,
                ufl_qa.cofactors('SELECT a, y, a::text AS level FROM pairs') AS cofactors""")
    db.run("CALL ufl_qa.learn_all(budget => '128kB')")
    db.run("CALL ufl_qa.learn_all()")
    db.run("SELECT ufl_qa.learn_joins(%s)", [f"SELECT * FROM {DECLARED}"])
    db.run("SELECT ufl_qa.set_planner('muted', false)")


def is_learned(db: Session, source: str = CORRELATED) -> bool:
    return 0.8 < estimate(db, source) / ROWS[source] < 1.25


def learned(db: Session) -> set[str]:
    return {source for source in ROWS if is_learned(db, source)}


def learns_new_tables(db: Session) -> bool:
    db.run("BEGIN; CREATE TABLE public.newcomer (a int)")
    marked = db.value("SELECT count(*) FROM ufl_qa.status WHERE relation = 'newcomer'::regclass")
    db.run("ROLLBACK")
    return bool(marked)


def forget_beside_work(db: Session, other: Session, table: str) -> None:
    """The marker lingers on the store, because a session that reports no state may be planning."""
    other.run("SET track_activities = off")
    db.run("SELECT ufl_qa.forget(%s)", table)
    assert db.run("SELECT FROM pg_statistic_ext WHERE stxrelid = 'ufl_qa.store'::regclass")


def stored_rows(db: Session) -> int:
    """The store refuses SELECT, but ANALYZE counts its rows."""
    db.run("ANALYZE ufl_qa.store")
    return int(db.value("SELECT reltuples FROM pg_class WHERE oid = 'ufl_qa.store'::regclass"))


def assert_no_orphans(db: Session) -> None:
    """It forgets the tables one by one, since forget() would clear orphans away too."""
    assert db.run("SELECT relation FROM ufl_qa.markers GROUP BY 1 HAVING count(*) > 1") == []
    db.run("SELECT ufl_qa.forget(relation) FROM ufl_qa.markers")
    assert stored_rows(db) == db.value("SELECT count(*) FROM ufl_qa.learners()")
