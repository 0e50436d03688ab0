"""A shard that fails is named, and no fit of the others comes back."""

import base64
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random

import psycopg2
import pytest

from server.session import Session
from server.shards.cluster import EVERYWHERE, JOIN

FIT = f"SELECT * FROM fit_regression('{JOIN}', 'units')"
FETCHING = FIT.replace("'units')", "'units', std_errors => 'hc1')")
SLEEPERS = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'"


def make_slow(shard):
    shard.run("""ALTER TABLE sales RENAME TO slow;
        CREATE VIEW sales AS SELECT * FROM slow WHERE (SELECT pg_sleep(60)::text = '')""")


def test_a_shard_without_the_extension_sends_its_rows(cluster):
    cluster.shards[1].run("DROP EXTENSION ufl_qa")
    cluster.db.run(FIT)
    notice = 'shard "shard_2" sends its rows: it does not have the extension ufl_qa'
    assert [text for text in cluster.db.connection.notices if "shard" in text] == [
        f"NOTICE:  {notice}\n"
    ]
    cluster.check(JOIN, EVERYWHERE[::2])


def test_a_shard_with_another_encoding_sends_its_rows(cluster):
    cluster.shards[0].run("CREATE DATABASE latin TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'")
    cluster.db.run("CREATE TABLE kept AS TABLE sales_1")
    with closing(Session("latin", host=cluster.hosts[0])) as latin:
        latin.run("""CREATE EXTENSION ufl_qa; CREATE TABLE sales
            (id int, shop int, price numeric(8,2), units float8, tag text, sold timestamptz)""")
    cluster.db.run("ALTER SERVER shard_1 OPTIONS (SET dbname 'latin')")
    cluster.db.run("UPDATE kept SET tag = 'é' WHERE tag = 'a'; INSERT INTO sales_1 TABLE kept")
    cluster.check(JOIN, EVERYWHERE[1:])


def test_another_format_is_refused(cluster):
    cluster.shards[2].run("""CREATE OR REPLACE FUNCTION ufl_qa.shard_format() RETURNS int
        LANGUAGE sql AS 'SELECT 99'""")
    with pytest.raises(psycopg2.NotSupportedError, match='shard "shard_3" has another format'):
        cluster.db.run(FIT)


def test_a_damaged_answer_is_refused(cluster):
    cluster.shards[0].run("""CREATE OR REPLACE FUNCTION ufl_qa.shard_sums(source text,
        options text[], precise boolean, reduced boolean, max_terms int, shipments text[])
        RETURNS SETOF text LANGUAGE sql AS $$SELECT 'AQAAAAAA'$$""")
    with pytest.raises(psycopg2.DataError, match='shard "shard_1" gave a damaged answer'):
        cluster.db.run(FIT)


def test_bad_data_on_a_shard_is_an_error(cluster):
    cluster.shards[1].run("UPDATE sales SET units = 'Infinity' WHERE id = 2500")
    with pytest.raises(psycopg2.DataError, match='shard "shard_2": column "units" holds an inf'):
        cluster.db.run(FIT)


def test_a_shard_that_is_down_is_named(cluster):
    cluster.db.run("ALTER SERVER shard_2 OPTIONS (SET host %s)", cluster.hosts[1] + "/gone")
    with pytest.raises(psycopg2.OperationalError, match='"shard_2"'):
        cluster.db.run(FIT)


@pytest.mark.parametrize("fit", [FIT, FETCHING], ids=["pushed", "fetched"])
def test_a_shard_that_dies_or_hangs_is_named(cluster, fit):
    shard = cluster.shards[1]
    make_slow(shard)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(cluster.db.run, fit)
        shard.wait_until(f"SELECT count(pg_terminate_backend(pid)) > 0 {SLEEPERS}")
        assert 'shard "shard_2": ' in str(running.exception())
    cluster.db.run("SET statement_timeout = '1s'")
    with pytest.raises(psycopg2.errors.QueryCanceled, match='waiting for shard "shard_2"'):
        cluster.db.run(fit)


def test_the_shards_work_at_once_and_a_cancel_reaches_all(cluster):
    for shard in cluster.shards:
        make_slow(shard)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(cluster.db.run, FIT)
        for shard in cluster.shards:
            shard.wait_until(f"SELECT count(*) = 1 {SLEEPERS}")
        cluster.db.connection.cancel()
        assert 'shards "shard_1", "shard_2", "shard_3"' in str(running.exception())
    for shard in cluster.shards:
        assert shard.value(f"SELECT count(*) {SLEEPERS}") == 0
        shard.run("CREATE OR REPLACE VIEW sales AS TABLE slow")
    cluster.check(JOIN, EVERYWHERE)


def test_the_functions_of_a_shard_refuse_nonsense(db):
    rng = Random(1)
    source = "SELECT * FROM ufl_qa.shard_rows(0) r(a int, b text, c float8)"
    refused = 0
    for _ in range(300):
        options = [rng.choice(["0", "0", "1", "2", "a", "-1"]) for _ in range(rng.randint(10, 13))]
        rows = bytes(rng.choice([0, 0, 7, 65, 255]) for _ in range(rng.randrange(20)))
        shipment = [base64.b64encode(rows).decode()]
        for call, arguments in (
            ("shard_sums(%s, %s, true, true, 9, %s)", (source, options, shipment)),
            ("shard_count(%s, 0, NULL, %s)", (source, shipment)),
        ):
            try:
                db.run(f"SELECT ufl_qa.{call}", *arguments)
            except (psycopg2.DataError, psycopg2.ProgrammingError):
                refused += 1
    assert 300 < refused < 600
    db.run("CREATE TABLE t AS SELECT i AS a, i::text AS b FROM generate_series(1, 9) i")
    digest = "SELECT ufl_qa.shard_digest(%s)"
    assert db.value(digest, "SELECT a FROM t ORDER BY b DESC") == db.value(
        digest, "SELECT a FROM t"
    )
    assert db.value(digest, "SELECT a FROM t") != db.value(digest, "SELECT -a FROM t")
    assert db.value(digest, "SELECT a FROM t LIMIT 3") is None
    with pytest.raises(psycopg2.DataError, match="no such shipment"):
        db.run(source)
