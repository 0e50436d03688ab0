"""Values that are large, old or oddly encoded."""

from contextlib import closing

import psycopg2.errors
import pytest

from server.session import Session

DOCUMENTS = """CREATE TABLE documents AS
               SELECT 2 * i + 1 AS y, repeat('x', 200000) || i AS prose,
                      jsonb_build_object('x', i, 'odd', i % 2, 'text', repeat('x', 200000)) AS body
               FROM generate_series(1, 500) i"""
PEAK_KB = r"SELECT substring(pg_read_file('/proc/self/status') FROM 'VmHWM:\s*(\d+)')::int"


def test_expressions_over_large_documents_take_the_memory_of_one_row(db):
    db.run(DOCUMENTS)
    db.reconnect()
    before = db.value(PEAK_KB)
    assert db.column(
        "SELECT estimate FROM fit_regression(%s, 'y')",
        "SELECT y, (body -> 'x')::numeric AS x, body ->> 'odd' AS odd FROM documents",
    ) == pytest.approx([1, 2, 0])
    assert db.value(PEAK_KB) - before < 30_000


@pytest.mark.parametrize(
    "call",
    [
        "ufl_qa.cofactors('SELECT y, lower(prose) FROM documents')",
        "ufl_qa.cofactors_by('SELECT i, -i AS x FROM generate_series(1, 30000) i', '{i}')",
    ],
)
def test_large_levels_and_many_small_groups_count_against_the_memory_limit(db, call):
    db.run(DOCUMENTS)
    db.reconnect()
    before = db.value(PEAK_KB)
    db.run("SET ufl_qa.memory_limit = '20MB'")
    with pytest.raises(psycopg2.errors.ConfigurationLimitExceeded):
        db.run(f"SELECT count(*) FROM {call}")
    assert db.value(PEAK_KB) - before < 60_000


def test_rows_of_every_age_get_the_defaults_of_later_columns(db):
    db.run("CREATE TABLE aged (); INSERT INTO aged DEFAULT VALUES")
    kinds = ["int2 DEFAULT 3", "numeric DEFAULT 2.5", "float8", "int8 DEFAULT -9", "int"]
    names = []
    for age in range(19):
        names.append(f"c{age}")
        db.run(f"ALTER TABLE aged ADD c{age} {kinds[age % len(kinds)]}")
        values = ", ".join(f"nullif(i % {40 + n}, 0)" for n in range(len(names)))
        db.run(f"INSERT INTO aged SELECT {values} FROM generate_series(1, 150) i")
    for name in names:
        source = f"SELECT {name} FROM aged WHERE c18 IS DISTINCT FROM 5"
        assert db.column(
            """SELECT value FROM ufl_qa.cofactor_table(ufl_qa.cofactors(%s))
               WHERE row_term = '(intercept)'""",
            source,
        ) == list(db.run(f"SELECT count({name}), sum({name})::float8 FROM ({source}) s")[0])


@pytest.mark.parametrize(
    ("encoding", "level"),
    [("SQL_ASCII", r"caf\xe9"), ("WIN1252", r"\x81"), ("EUC_JP", r"\xf5\xa1"), ("UTF8", r"\x01ab")],
)
def test_a_model_has_a_text_whatever_bytes_its_levels_hold(admin, encoding, level):
    admin.run(f"CREATE DATABASE encoded ENCODING {encoding} LOCALE 'C' TEMPLATE template0")
    try:
        with closing(Session("encoded")) as db:
            db.run(rf"""CREATE EXTENSION ufl_qa;
                CREATE TABLE t AS
                SELECT i AS y, (ARRAY['', E'\xc3\xa9', E'{level}'])[1 + i % 3] AS kind
                FROM generate_series(1, 9) i""")
            assert db.value(f"""
                SELECT estimate
                FROM ufl_qa.coefficients(ufl_qa.fit('t', 'y')::text::ufl_qa.model)
                WHERE term = E'kind={level}'""") == pytest.approx(-1)
    finally:
        admin.run("DROP DATABASE encoded WITH (FORCE)")
