"""The SQL that cofactor_sql writes means the same under any search path."""

SOURCE = """SELECT -y AS y, abs(x)::text::float8 AS x, extract(day FROM day) AS day FROM t
    WHERE y IN (SELECT y FROM t TABLESAMPLE system (100) ORDER BY y USING > LIMIT 7)
      AND y <> ALL ('{9}') AND y < ANY (SELECT y FROM t) AND 'é' || y > 'é' COLLATE "C"
      AND (x, y) < (100, 100) AND day::text LIKE '2020%'"""


def test_no_name_in_it_can_be_shadowed(db):
    db.run(
        """CREATE TABLE t AS SELECT y, y * y - 20 AS x, date '2020-01-01' + y AS day
           FROM generate_series(1, 10) y"""
    )
    query = db.value("SELECT ufl_qa.cofactor_sql(%s)", SOURCE)
    expected = db.run(query)
    assert db.value(f"SELECT value FROM ({query}) sums WHERE degree = 0") == 5
    db.run(
        """CREATE SCHEMA shadow;
           CREATE FUNCTION shadow.abs(int) RETURNS int RETURN 0;
           CREATE FUNCTION shadow.never(int, int) RETURNS boolean RETURN false;
           CREATE FUNCTION shadow.never(text, text) RETURNS boolean RETURN false;
           CREATE FUNCTION shadow.system(internal) RETURNS void LANGUAGE internal AS 'void_out';
           CREATE OPERATOR shadow.- (FUNCTION = shadow.abs, RIGHTARG = int);
           CREATE DOMAIN shadow.text AS int CHECK (false);
           CREATE COLLATION shadow."C" FROM "POSIX" """
    )
    for kind, symbols in (("int", ("=", "<>", "<", ">")), ("text", (">", "~~"))):
        for symbol in symbols:
            sides = f"LEFTARG = {kind}, RIGHTARG = {kind}"
            db.run(f"CREATE OPERATOR shadow.{symbol} (FUNCTION = shadow.never, {sides})")
    db.run("SET search_path = shadow, pg_catalog")
    assert db.run(query) == expected
    assert 'COLLATE "C"' not in query
