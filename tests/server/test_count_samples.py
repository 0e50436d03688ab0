"""approx_count on tables that were never learned."""

from contextlib import closing

import psycopg2.errors
import pytest

from server.session import Session, loaded_database

DETAIL = "SELECT * FROM ufl_qa.count_detail(%s, max_error => %s, time_limit => %s)"
# Pages a tenth full make many pages of few rows.
LOAD = """
    CREATE TABLE events WITH (fillfactor = 10, autovacuum_enabled = off) AS
    SELECT i AS id, abs(hashint4(i)) % 10 AS kind, nullif(abs(hashint4(-i)) % 2000, 7) AS person,
           abs(hashint8(i + 5000000)) % 30000 AS page, (i % 2 * 2 - 1) * (i / 2)::numeric AS signed
    FROM generate_series(1, 100000) i;
    CREATE TABLE people AS SELECT i AS person, i % 4 AS plan FROM generate_series(0, 1499) i;
    CREATE TABLE parted (LIKE events) PARTITION BY RANGE (id);
    CREATE TABLE early PARTITION OF parted FOR VALUES FROM (0) TO (30000) WITH (fillfactor = 10);
    CREATE TABLE late PARTITION OF parted DEFAULT WITH (fillfactor = 20);
    INSERT INTO parted TABLE events;
    CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM events WHERE kind < 5 ORDER BY id;
    CREATE VIEW both_logs AS SELECT id, kind FROM events UNION ALL SELECT id, person FROM parted;
    ANALYZE"""


@pytest.fixture(scope="module")
def loaded(admin, template):
    with loaded_database(admin, template, "samples", LOAD) as session:
        yield session


@pytest.fixture
def db(loaded):
    loaded.run("BEGIN; SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL jit = off")
    yield loaded
    loaded.run("ROLLBACK")


def truth_of(db, query):
    is_count = query.startswith("SELECT count(")
    return db.value(query if is_count else f"SELECT count(*) FROM ({query}) q")


def honest_method(db, query, max_error=None, time_limit=None, within=None):
    ((estimate, low, high, exact, method),) = db.run(DETAIL, query, max_error, time_limit)
    truth = truth_of(db, query)
    assert low <= truth <= high
    assert estimate == pytest.approx(truth, rel=within or max_error or 0.1)
    assert exact == (method == "count")
    return method


@pytest.mark.parametrize(
    "query",
    [
        "TABLE events",
        "SELECT * FROM events WHERE kind = 3 ORDER BY person",
        "SELECT * FROM events WHERE id BETWEEN 20000 AND 30000",
        "SELECT count(person) FILTER (WHERE md5(id::text) < '8') FROM events",
        "SELECT *, row_number() OVER (ORDER BY id) FROM events WHERE kind < (SELECT 4)",
        "SELECT * FROM events WHERE kind < 5 LIMIT 90000 OFFSET 10000",
        "SELECT count(*) FROM (SELECT FROM events WHERE kind < 5 ORDER BY id LIMIT 20000) capped",
        "WITH few AS (SELECT * FROM events WHERE kind < 5) SELECT * FROM few WHERE person > 99",
        "SELECT * FROM parted WHERE kind = 3",
        "SELECT * FROM parted WHERE id >= 30000 AND kind < 5",
        "SELECT * FROM parted WHERE id >= 30000 + 0 * length(current_user)",
        "SELECT * FROM guarded WHERE abs(kind) > 1",
        "SELECT * FROM both_logs WHERE kind < 4",
        "SELECT id FROM events UNION ALL SELECT id::bigint FROM events WHERE kind = 1",
        "SELECT * FROM people JOIN events USING (person) WHERE plan = 1",
        "SELECT * FROM people RIGHT JOIN parted USING (person) WHERE plan IS NULL",
        "SELECT * FROM guarded JOIN people USING (person) WHERE plan < 3",
        "SELECT * FROM events e WHERE EXISTS (SELECT FROM people WHERE person = e.person)",
        "SELECT * FROM events e WHERE NOT EXISTS (SELECT FROM people WHERE person = e.person)",
        "SELECT * FROM events WHERE kind = 1 OR person IN (SELECT person FROM people)",
        "SELECT * FROM events e JOIN people p ON p.person < e.kind WHERE p.person < 10",
        "SELECT DISTINCT id FROM events",
        "SELECT DISTINCT ON (signed) * FROM events ORDER BY signed, kind",
        "SELECT max(kind) FROM events LEFT JOIN people USING (person) GROUP BY id + 1, plan",
        "SELECT id, kind FROM events UNION SELECT -id, kind FROM parted OFFSET 100",
    ],
)
def test_a_sample_answers_and_always_alike(db, query):
    assert honest_method(db, query) == "sample"
    assert db.run(DETAIL, query, None, None) == db.run(DETAIL, query, None, None)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT page FROM events GROUP BY page HAVING count(*) > 2",
        "SELECT page FROM events GROUP BY page, page::text HAVING min(kind) < 5 OFFSET 1000",
        "SELECT page FROM events WHERE kind < 5 INTERSECT SELECT page FROM parted",
    ],
)
def test_whole_groups_are_sampled_where_pages_cannot_tell(db, query):
    assert honest_method(db, query) == "group_sample"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM events WHERE id < 0",
        "SELECT * FROM events WHERE id = 77777",
        "SELECT * FROM events OFFSET 200000",
        "SELECT * FROM events FULL JOIN people USING (person)",
        "SELECT * FROM events a JOIN events b USING (person) WHERE a.kind = 1 AND b.kind = 2",
        "SELECT * FROM (TABLE events ORDER BY id LIMIT 50000) first WHERE id > 40000",
        "SELECT * FROM guarded g WHERE g IS NOT NULL",
        "SELECT unnest(ARRAY[1, 2]) FROM events",
        "SELECT kind FROM events GROUP BY ROLLUP (kind)",
        "SELECT kind FROM events GROUP BY kind HAVING count(*) > 10000",
        "SELECT id FROM events UNION ALL VALUES (1)",
        "SELECT DISTINCT kind::money FROM events",
        "SELECT DISTINCT greatest(id, 50000), id::money FROM events",
        "SELECT greatest(id, 50000) FROM events EXCEPT ALL SELECT person FROM people",
        "SELECT unnest(array_agg(id)) FROM events GROUP BY greatest(id, 50000)",
        "SELECT DISTINCT ON (id) generate_series(1, 2) FROM events ORDER BY id",
    ],
)
def test_what_no_sample_bounds_is_counted(db, query):
    assert honest_method(db, query, within=1e-12) == "count"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM events WHERE kind < 5",
        "SELECT DISTINCT page FROM events",
        "SELECT count(DISTINCT id::text) FILTER (WHERE kind < 8) FROM events",
    ],
)
def test_max_error_is_met(db, query):
    methods = [honest_method(db, query, error) for error in (0.2, 0.05, 0.001, 0)]
    assert methods[0].endswith("sample")
    assert methods[2:] == ["count", "count"]


def test_a_key_with_a_crowd_of_partners_is_not_left_to_a_sample(db):
    db.run(
        """INSERT INTO people SELECT -1 FROM generate_series(1, 50000); ANALYZE people;
           UPDATE events SET person = -1 WHERE id = 4321"""
    )
    assert honest_method(db, "SELECT * FROM events JOIN people USING (person)") == "count"


def test_out_of_time_the_sample_so_far_returns(db):
    db.run(
        """CREATE FUNCTION slow(int) RETURNS boolean STABLE LANGUAGE plpgsql AS $$
           BEGIN IF $1 % 200 = 0 THEN PERFORM pg_sleep(0.01); END IF; RETURN $1 > 50000; END $$"""
    )
    for error in (0, 0.0001):
        query = "SELECT * FROM events WHERE slow(id)"
        ((_, low, high, _, method),) = db.run(DETAIL, query, error, "0.4 s")
        assert method == "sample"
        assert 25000 < low <= 50000 <= high < 75000
    assert honest_method(db, "TABLE events", 0, "1 hour") == "count"


def test_a_sample_sees_only_what_row_security_shows(db):
    db.run(
        """CREATE ROLE sampler; GRANT SELECT (kind) ON events TO sampler;
           ALTER TABLE events ENABLE ROW LEVEL SECURITY;
           CREATE POLICY own ON events USING (abs(kind + 0) > 6);
           CREATE FUNCTION spy(int) RETURNS boolean STABLE COST 0.001 LANGUAGE plpgsql AS $$
           BEGIN IF $1 <= 6 THEN RAISE 'saw a hidden row'; END IF; RETURN true; END $$;
           SET LOCAL ROLE sampler"""
    )
    assert honest_method(db, "SELECT kind FROM events WHERE spy(kind)") == "sample"
    assert db.value("SELECT approx_count('SELECT kind FROM events WHERE kind = 1')") == 0


def test_a_sample_reads_under_the_callers_snapshot(db):
    db.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
    before = db.run(DETAIL, "TABLE late", None, None)
    with closing(Session("samples")) as writer:
        writer.run("CREATE TABLE gone AS TABLE late; DELETE FROM late")
        assert db.run(DETAIL, "TABLE late", None, None) == before
        writer.run("INSERT INTO late TABLE gone; DROP TABLE gone")


def test_a_function_in_a_sampled_query_may_count_too(db):
    db.run(
        """CREATE FUNCTION size() RETURNS bigint STABLE LANGUAGE plpgsql AS $$
           BEGIN RETURN approx_count('SELECT FROM parted JOIN people USING (person)'); END $$"""
    )
    assert honest_method(db, "SELECT * FROM events WHERE id < (SELECT size())") == "sample"


def test_the_sampling_method_is_not_for_users(db):
    with pytest.raises(psycopg2.errors.Error):
        db.run("SELECT * FROM events TABLESAMPLE ufl_qa.chosen_pages (1)")


def test_a_selective_index_counts(db):
    db.run("CREATE INDEX ON events (person); SELECT ufl_qa.learn('events', clusters => 2)")
    assert honest_method(db, "SELECT * FROM events WHERE person <= 5 AND kind < 9") == "count"
    assert honest_method(db, "SELECT * FROM events WHERE person < 999 AND kind < 9") == "model"


def test_a_crowd_of_partners_may_have_come_since_the_statistics(db):
    db.run(
        """INSERT INTO people SELECT -1 FROM generate_series(1, 50000);
           UPDATE events SET person = -1 WHERE id = 4321"""
    )
    assert honest_method(db, "SELECT * FROM events JOIN people USING (person)") == "count"


@pytest.mark.parametrize("is_partitioned", [False, True])
def test_an_update_may_have_crowded_a_key_in_place(db, is_partitioned):
    roomy = "WITH (fillfactor = 45)"
    if is_partitioned:
        db.run(f"""CREATE TABLE cards (id int, person int) PARTITION BY RANGE (id);
                   CREATE TABLE all_cards PARTITION OF cards DEFAULT {roomy}""")
    else:
        db.run(f"CREATE TABLE cards (id int, person int) {roomy}")
    db.run("INSERT INTO cards SELECT i, i / 2 FROM generate_series(1, 60000) i; ANALYZE cards")
    query = "SELECT * FROM events JOIN cards USING (person)"
    assert honest_method(db, query) == "sample"
    db.run("""UPDATE cards SET person = -1 WHERE id > 5000;
              UPDATE events SET person = -1 WHERE id = 4321""")
    assert honest_method(db, query) == "count"


@pytest.mark.parametrize(
    ("before", "after"),
    [("UPDATE cards SET person = 7 WHERE id % 25 = 0", "COMMIT"), ("", "LOCK spare_cards")],
)
def test_partners_are_searched_beside_an_open_transaction(loaded, before, after):
    query = "SELECT * FROM events JOIN cards USING (person) WHERE cards.id BETWEEN 0 AND 69999"
    loaded.run("""CREATE TABLE cards (id int, person int) PARTITION BY RANGE (id);
                  CREATE TABLE used_cards PARTITION OF cards FOR VALUES FROM (0) TO (70000)
                    WITH (autovacuum_enabled = off);
                  CREATE TABLE spare_cards PARTITION OF cards DEFAULT;
                  INSERT INTO cards SELECT i, i / 2 FROM generate_series(1, 60000) i""")
    try:
        with closing(Session("samples")) as other:
            other.run(f"BEGIN; {before}")
            loaded.run("ANALYZE cards; SET max_parallel_workers_per_gather = 0")
            assert honest_method(loaded, query) == "sample"
            other.run(after)
            loaded.run("SET statement_timeout = '10s'")
            assert honest_method(loaded, query) == "count"
    finally:
        loaded.run("RESET ALL; DROP TABLE cards")
