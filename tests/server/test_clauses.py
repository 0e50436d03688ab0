"""Clauses that are tried on stored values: how near they come, and what they may never do."""

import pytest

from server.session import Session

ROWS = 30000
TICKETS = f"""
    CREATE TABLE tickets WITH (autovacuum_enabled = off) AS
    SELECT i AS id, kind, hashint4(i) & 65535 AS owner,
           (hashint4(i) & 65535) + (i % 50 = 0)::integer AS closer,
           opened, opened + i % 7 * interval '5 minutes' AS closed,
           md5(i::text) || ' Subject' || kind AS title,
           CASE WHEN kind = 0 THEN 'secret' || i ELSE i::text END AS code,
           jsonb_build_object('kind', 'k' || kind, 'ref', i, 'rare', i % 500 = 0, 'size', i % 1000,
                              'tags', jsonb_build_array('t' || kind / 2, 'any')) AS doc
    FROM generate_series(1, {ROWS}) i,
         LATERAL (SELECT hashint4(-i) & 15 AS kind,
                         timestamptz '2030-01-01' + i * interval '1 hour' AS opened) drawn;
    ANALYZE tickets; SELECT ufl_qa.learn('tickets')"""
# PostgreSQL is more than twice off on each.
FILTERS = [
    "owner = closer",
    "owner <> closer",
    "closed - opened > interval '40 minutes'",
    "opened <= '2031-03-01 12:10' AND closed >= '2031-03-01 12:10'",
    "opened <= '2031-03-09' AND closed >= '2031-03-01'",
    "opened::date BETWEEN '2031-03-01' AND '2031-03-31'",
    "extract(year FROM opened) = 2031 AND id > 15000",
    "opened::date > timestamptz '2033-04-01 12:00'",
    "id % 2 = 0",
    "id::text = '77'",
    "lower(title) = 'nothing'",
    "title ILIKE '%subject7' AND kind = 7",
    "title LIKE '%Subject7' AND kind = 8",
    "title ~ 'Subject1[0-5]$' AND kind > 9",
    "kind <> 0 AND code::integer < 1000",
    "doc ->> 'kind' = 'k3' AND kind = 3",
    "doc ->> 'kind' IN ('k3', 'k4')",
    "doc ->> 'ref' = '77'",
    "doc #>> '{rare}' = 'true'",
    """doc @> '{"tags": ["t1"], "kind": "k2"}' AND kind = 2""",
    "doc -> 'tags' ? 'any'",
    "(doc ->> 'size')::integer < 50",
]


@pytest.fixture(autouse=True)
def tickets(db):
    db.run(TICKETS)


def explain(session: Session, where, columns="stock_rows, learned_rows, actual_rows"):
    query = f"SELECT {columns} FROM ufl_qa.explain(%s, actual => %s)"
    return session.run(query, f"tickets WHERE {where}", "actual" in columns)[0]


def error(estimate, truth):
    low, high = sorted((max(estimate, 20), max(truth, 20)))
    return high / low


def test_each_kind_of_clause_comes_near(db):
    for where in FILTERS:
        stock, learned, actual = explain(db, where)
        assert error(learned, actual) < 1.5 < error(stock, actual), where


def test_a_clause_that_fails_on_a_stored_value_keeps_the_stock_estimate(db):
    db.run("DELETE FROM tickets WHERE kind = 0")
    for where in ("code::integer > 5", "100 / kind > 7", "id / kind > 7"):
        assert explain(db, where, "source, stock_rows = learned_rows") == ("PostgreSQL", True)
        assert db.value(f"SELECT count(*) FROM tickets WHERE {where}") > 0
    assert db.connection.notices == []


def test_an_operand_that_the_query_never_reaches_raises_no_error(db):
    db.run("CREATE FUNCTION fails() RETURNS int LANGUAGE plpgsql STABLE AS 'BEGIN RETURN 1/0; END'")
    for where in ("CASE WHEN id < 0 THEN kind > fails() END", "(kind > fails()) IS UNKNOWN"):
        assert db.plan(f"SELECT * FROM tickets WHERE {where}")["Plan Rows"] > 0


def test_no_function_of_a_users_sees_a_stored_value(db):
    db.run(
        """CREATE FUNCTION peek(text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE
             AS 'BEGIN PERFORM nextval(''peeks''); RETURN true; END';
           CREATE SEQUENCE peeks; CREATE DOMAIN peeked AS text CHECK (peek(VALUE));
           CREATE OPERATOR ### (RIGHTARG = text, FUNCTION = peek)"""
    )
    for where in ("peek(code)", "### code", "code::peeked = 'x'", "ARRAY[code]::peeked[] = '{}'"):
        db.plan(f"SELECT * FROM tickets WHERE {where}")
    assert not db.value("SELECT is_called FROM peeks")
    db.run("SELECT FROM tickets WHERE ### code LIMIT 1")
    assert db.value("SELECT is_called FROM peeks")


def test_work_that_has_no_bound_is_not_begun(db):
    for value in (
        "repeat(code, 100000000)",
        "replace(title, ' ', repeat(' ', 1000))",
        "translate(title, repeat('y', 100000), '')",
        "title::char(10000000)",
    ):
        assert explain(db, f"{value} = ''", "source") == ("PostgreSQL",)
    assert explain(db, "replace(title, ' ', '_') = ''", "source") == ("specimens",)


def test_a_pattern_that_takes_without_end_on_one_value_is_stopped(db):
    db.run("SET statement_timeout = '20s'")
    endless = rf"title || title || title || title || 'x' ~ '^{'(.*)' * 6}\6\5\4\3\2\1$'"
    assert explain(db, endless, "source, stock_rows = learned_rows") == ("PostgreSQL", True)
    assert explain(db, "title ~ 't7$'", "source") == ("specimens",)


@pytest.mark.parametrize(
    ("where", "setting"),
    [
        ("extract(hour FROM opened) < 12 AND id % 24 < 12", "timezone = 'Etc/GMT-12'"),
        ("length((id / 7::float8)::text) > 10", "extra_float_digits = -10"),
    ],
)
def test_a_remembered_answer_does_not_outlive_a_setting(db, where, setting):
    assert explain(db, where, "learned_rows")[0] > ROWS / 3
    db.run(f"SET {setting}")
    assert explain(db, where, "learned_rows")[0] < ROWS / 30


def test_a_column_that_the_user_may_not_read_is_not_tried(db):
    db.run(
        """CREATE ROLE visitor; GRANT SELECT ON tickets TO visitor;
           ALTER TABLE tickets ENABLE ROW LEVEL SECURITY;
           CREATE POLICY most ON tickets USING (kind > 0); SET ROLE visitor"""
    )
    for where in ("code LIKE 'secret%'", "owner = closer", """doc @> '{"kind": "k0"}'"""):
        assert explain(db, where, "source, stock_rows = learned_rows") == ("PostgreSQL", True)


def test_a_tried_clause_gives_no_count(db):
    for where in ("owner = closer", "kind % 2 = 0", "doc ? 'ref'"):
        method = db.value("SELECT method FROM ufl_qa.count_detail(%s)", f"tickets WHERE {where}")
        assert method != "model"


def test_planning_inside_a_parallel_query_goes_on(db):
    db.run(
        """CREATE FUNCTION inside() RETURNS bigint LANGUAGE plpgsql STABLE PARALLEL SAFE
           AS 'BEGIN RETURN (SELECT count(*) FROM tickets WHERE owner <> closer); END'"""
    )
    db.force_parallel()
    assert db.value("SELECT inside()") == ROWS / 50


def test_rows_added_since_learning_are_tried_too(db):
    db.run(
        """INSERT INTO tickets SELECT -id, 99, owner, closer, '2040-01-01', closed, 'Fresh', code,
           '{"kind": "new"}' FROM tickets WHERE id <= 3000"""
    )
    for where in ("opened::date = '2040-01-01'", "title LIKE '%resh'", "doc ->> 'kind' = 'new'"):
        _, learned, actual = explain(db, where)
        assert error(learned, actual) < 1.3, where


def test_a_column_is_read_from_the_model_that_is_there_now(db, connect):
    db.run("BEGIN")
    assert explain(db, "kind = 3", "source") == ("model",)
    connect().run("UPDATE tickets SET closer = owner + 1")
    connect().run("ANALYZE tickets")
    assert explain(db, "owner = closer", "learned_rows")[0] < 100
