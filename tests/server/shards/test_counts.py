"""Counts over foreign and mixed partitions, and their intervals, are honest."""

import psycopg2
import pytest

from server.shards.cluster import JOIN, SHOPS
from server.shards.test_failures import make_slow

DETAIL = "SELECT * FROM ufl_qa.count_detail(%s, max_error => %s, time_limit => %s)"


def detail(cluster, query, max_error=None, time_limit=None):
    return cluster.db.run(DETAIL, query, max_error, time_limit)[0]


def truth(cluster, query):
    return cluster.db.value(f"SELECT count(*) FROM ({query}) q")


def grow(cluster):
    cluster.on_shards("""INSERT INTO sales SELECT sales.* FROM sales, generate_series(1, 120) n
        WHERE hashint4(n * 5000 + id) % 10 <> 0 ORDER BY n; ANALYZE sales""")


def test_exact_counts_are_those_of_a_select(cluster):
    cluster.shards[0].run("DROP EXTENSION ufl_qa")
    for query in (
        "TABLE sales",
        JOIN,
        f"{JOIN} WHERE tag < 'b' LIMIT 5000 OFFSET 9",
        "SELECT FROM sales LEFT JOIN shops USING (shop) WHERE area IS NULL",
        "SELECT FROM shops LEFT JOIN sales USING (shop)",
        "SELECT FROM sales a JOIN sales b USING (shop)",
        "SELECT FROM sales JOIN shops ON sales.shop = 100 / nullif(area, 0)",
        "SELECT FROM sales_2 UNION ALL SELECT FROM shops",
        "SELECT DISTINCT shop FROM sales",
        "SELECT FROM sales WHERE shop < 0",
    ):
        rows = truth(cluster, query)
        assert detail(cluster, query, 0) == (rows, rows, rows, True, "count"), query
    assert cluster.db.value("SELECT approx_count('sales WHERE id >= $1', '{2500}')") == 1500


def test_each_shard_estimates_its_share(cluster):
    grow(cluster)
    cluster.shards[0].run("SELECT ufl_qa.learn('sales')")
    for query in ("SELECT FROM sales WHERE price > 1", JOIN):
        rows = truth(cluster, query)
        estimate, low, high, exact, method = detail(cluster, query, 0.05)
        assert (exact, method) == (False, "shards") or query == JOIN
        assert low <= rows <= high
        assert abs(estimate - rows) <= 0.05 * rows
    query = f"SELECT FROM sales OFFSET {truth(cluster, 'TABLE sales') - 7}"
    assert detail(cluster, query, 0.05)[0] == detail(cluster, query)[0] == 7


def test_the_coordinator_estimates_its_own_partitions(bare):
    db = bare.db
    db.run(f"""{SHOPS}; CREATE TABLE t (id int, shop int) PARTITION BY HASH (id);
        CREATE TABLE t_0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE FOREIGN TABLE t_1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1)
          SERVER shard_1;
        INSERT INTO t_0 SELECT 1, abs(hashint4(i)) % 55 FROM generate_series(1, 250000) i;
        ANALYZE t_0, shops""")
    # The shard counts so few exactly.
    bare.shards[0].run("""CREATE TABLE t_1 AS SELECT 3 AS id, i % 55 AS shop
        FROM generate_series(1, 15000) i; ANALYZE t_1""")
    for query in ("SELECT FROM t WHERE shop > 9", "SELECT FROM t JOIN shops USING (shop)"):
        rows = truth(bare, query)
        for time_limit in (None, "1 min"):
            _, low, high, exact, method = detail(bare, query, 0.02, time_limit)
            assert (exact, method) == (False, "shards")
            assert low <= rows <= high < 1.05 * rows
        assert detail(bare, query, 0, "1 min") == (rows, rows, rows, True, "count")
    twice = "SELECT FROM t a JOIN (SELECT DISTINCT shop FROM t) b USING (shop)"
    _, low, high, _, _ = detail(bare, twice)
    assert low <= 265000 <= high


def test_no_sample_or_model_here_stands_for_rows_elsewhere(cluster):
    cluster.db.run("""INSERT INTO sales_0 SELECT sales_0.* FROM sales_0, generate_series(1, 120);
        SELECT ufl_qa.learn('sales'); ANALYZE sales""")
    cluster.shards[1].run("INSERT INTO sales SELECT sales.* FROM sales, generate_series(1, 50)")
    for setting in ("on", "off"):
        cluster.db.run(f"SET ufl_qa.enable_shards = {setting}")
        for query in ("TABLE sales", "SELECT FROM sales_2 WHERE price > 1", JOIN):
            _, low, high, _, _ = detail(cluster, query)
            assert low <= truth(cluster, query) <= high, query


def test_a_shard_that_fails_is_no_part_of_a_count(cluster):
    make_slow(cluster.shards[0])
    cluster.shards[0].run("ALTER FUNCTION pg_sleep STABLE")
    try:
        assert detail(cluster, "sales", None, "300 ms")[1:] == (None, None, False, "planner")
    finally:
        cluster.shards[0].run("ALTER FUNCTION pg_sleep VOLATILE")
    cluster.shards[2].run("""CREATE OR REPLACE FUNCTION ufl_qa.shard_format() RETURNS int
        LANGUAGE sql AS 'SELECT 99'""")
    with pytest.raises(psycopg2.NotSupportedError, match='"shard_3"'):
        detail(cluster, "sales")
    cluster.db.run("ALTER SERVER shard_2 OPTIONS (SET host %s)", cluster.hosts[1] + "/gone")
    with pytest.raises(psycopg2.OperationalError, match='"shard_2"'):
        detail(cluster, "sales")
