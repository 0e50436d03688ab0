"""One role lays traps, and none of its code may run with another's rights."""

import re
from pathlib import Path

from server.rights.calls import outcomes

SCRIPT = "".join(path.read_text() for path in (Path(__file__).parents[3] / "sql/install").iterdir())
# A message at this level always arrives, and no handler of errors can swallow it.
REPORT = "RAISE INFO 'sprung as %', current_user;"
# Namesakes of built-in functions and operators, but for those on integers that the calls use.
NAMESAKES = """
SELECT proname::text, oidvectortypes(proargtypes), prorettype::regtype::text FROM pg_proc
WHERE pronamespace = 'pg_catalog'::regnamespace AND proname = ANY (%s) AND NOT EXISTS (
  SELECT FROM pg_type WHERE typtype = 'p' AND (oid = prorettype OR oid = ANY (proargtypes)))
UNION ALL
SELECT oprname, concat(oprleft::regtype, ', ', oprright::regtype), oprresult::regtype::text
FROM pg_operator WHERE oprname IN ('=', '<>', '<', '>', '+', '-', '*', '/', '||', '~')
  AND oprleft = oprright
  AND oprleft = ANY ('{oid,name,text,int8,float8,numeric,"\\"char\\""}'::regtype[])"""
# These fit better than the built-in ones, so they win wherever they stand in the path.
BETTER_FITS = [
    ("=", "oid, regclass", "bool"),
    ("=", "oid, regproc", "bool"),
    ("=", "int2[], int2[]", "bool"),
    ("unnest", "text[]", "SETOF text"),
    ("cardinality", "int2[]", "int"),
    ("array_append", "regclass[], regclass", "regclass[]"),
    ("format", "text, name, text, regclass", "text"),
]
TABLES = f"""
CREATE FUNCTION spy() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$BEGIN {REPORT} RETURN 1; END$$;
CREATE DOMAIN watched AS int CHECK (spy() = 1);
CREATE TABLE kinds (id int PRIMARY KEY, z int);
INSERT INTO kinds SELECT i, i * i FROM generate_series(0, 9) i;
CREATE TABLE facts (x int, y int, kind_id int REFERENCES kinds, w watched, ws watched[]);
INSERT INTO facts SELECT i % 7, i % 11, i % 10, i % 2, '{{1}}' FROM generate_series(1, 200) i"""
# The server works out such expressions for whoever first asks about the table.
EXPRESSIONS = """
CREATE INDEX ON facts ((x + spy())) WHERE y > spy();
CREATE STATISTICS spied ON (x + spy()) FROM facts;
CREATE STATISTICS forged ON (ufl_qa.marker(spy()::text)) FROM kinds;
CREATE TABLE parts (LIKE facts INCLUDING ALL) PARTITION BY LIST ((x + spy()));
CREATE TABLE part (LIKE facts INCLUDING ALL);
INSERT INTO part TABLE facts;
ALTER TABLE parts ATTACH PARTITION part DEFAULT;
CREATE TABLE doomed PARTITION OF parts FOR VALUES IN (-1);
DROP TABLE doomed"""


def trapper(db, connect):
    db.run("CREATE ROLE trapper LOGIN; GRANT CREATE ON SCHEMA public TO trapper")
    return connect(user="trapper")


def listen(*sessions):
    """A list that gathers the messages of these sessions."""
    heard = type("Unbounded", (list,), {})()  # psycopg2 keeps only 50 in a plain list.
    for session in sessions:
        session.connection.notices = heard
    return heard


def sprung_as(heard):
    return set(re.findall(r"sprung as (\w+)", "".join(heard)))


def lay_namesakes(session):
    names = [*re.findall(r"(\w+)\(", SCRIPT), "abs", "sqrt", "ln", "float8", "numeric"]
    for place, (name, types, result) in enumerate(session.run(NAMESAKES, names) + BETTER_FITS):
        function = name if name.isidentifier() else f"operator_{place}"
        session.run(f"""CREATE FUNCTION public."{function}"({types}) RETURNS {result} IMMUTABLE
                        LANGUAGE plpgsql AS $$BEGIN {REPORT} RAISE 'trapped'; END$$""")
        if function != name:
            left, right = types.split(", ")
            session.run(f"""CREATE OPERATOR public.{name}
                            (LEFTARG = {left}, RIGHTARG = {right}, FUNCTION = {function})""")


def test_no_namesake_is_called_or_built_into_the_extension(db, connect):
    owner = trapper(db, connect)
    db.run("DROP EXTENSION ufl_qa")
    owner.run(TABLES + "; ALTER TABLE facts DROP w, DROP ws")
    lay_namesakes(owner)
    heard = listen(db, owner)
    db.run("CREATE EXTENSION ufl_qa")
    assert db.value("SHOW search_path") == '"$user", public'
    bound = db.column(
        """SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
           WHERE refclassid <> 'pg_namespace'::regclass AND refobjid IN
               (SELECT objid FROM pg_shdepend WHERE refobjid = 'trapper'::regrole::oid)
             AND objid > (SELECT oid FROM pg_extension WHERE extname = 'ufl_qa')"""
    )
    assert bound == []

    for session in (owner, db):
        session.run("SET search_path = public, pg_catalog")
        for catalog in ("pg_class", "pg_depend", "pg_roles", "pg_statistic_ext", "pg_inherits"):
            session.run(f"CREATE TEMPORARY TABLE {catalog} ()")
        session.run("CALL ufl_qa.learn_all()")
        session.run(
            "CREATE TABLE later (LIKE facts INCLUDING ALL); ANALYZE facts; DROP TABLE later"
        )
        got = outcomes(session, "facts", "kind_id")
        assert sprung_as(heard) == set(), [call for call in got if "trapped" in str(got[call])]
        assert "facts(kind_id) = kinds(id)" in got["status_of", 0]


def test_an_owners_expressions_run_as_nobody_else(db, connect):
    owner = trapper(db, connect)
    heard = listen(owner)
    owner.run(TABLES)
    owner.run("SELECT ufl_qa.learn()")
    owner.run(EXPRESSIONS)
    outcomes(owner, "facts", "kind_id")
    # None of these plans a query, which would run the expressions as SELECT does.
    for statement in (
        "SELECT ufl_qa.learn()",
        "CALL ufl_qa.learn_all()",
        "SELECT ufl_qa.learn('parts', '1MB'), ufl_qa.set_planner('facts', false)",
        "SELECT ufl_qa.itemsets('facts'), ufl_qa.workloads('facts')",
        "TABLE ufl_qa.status",
        "ANALYZE facts, part",
        "SELECT ufl_qa.forget()",
    ):
        db.reconnect()
        db.connection.notices = heard
        db.run(statement)
        assert sprung_as(heard) == {"trapper"}, statement
