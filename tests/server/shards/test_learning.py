"""Foreign partitions are learned through their wrapper, whose push-downs stay."""

import re

import psycopg2
import pytest

from server.shards.cluster import COLUMNS

STATES = "SELECT relation::text, state FROM ufl_qa.status ORDER BY 1"
# Each clause implies the other.
FILTER = "shop BETWEEN 1 AND 11 AND tag = 'low'"


def correlate(cluster):
    cluster.db.run("UPDATE sales SET tag = CASE WHEN shop <= 11 THEN 'low' ELSE 'high' END")


def remote_queries(db, query):
    return re.findall(r"Remote SQL: .*", "\n".join(db.column(f"EXPLAIN (VERBOSE) {query}")))


def test_the_planner_gets_the_learned_rows(cluster):
    db = cluster.db
    correlate(cluster)
    rows = db.value(f"SELECT count(*) FROM sales WHERE {FILTER}")
    db.run("SELECT ufl_qa.learn('sales')")
    assert db.run(STATES)[1:] == [(f"sales_{n}", "foreign") for n in (1, 2, 3)]
    assert db.plan("TABLE sales_1")["Plan Rows"] == 1000
    db.run("ANALYZE sales")
    assert db.plan(f"SELECT * FROM sales WHERE {FILTER}")["Plan Rows"] == pytest.approx(rows, 0.05)
    assert db.plan(f"SELECT * FROM sales_2 WHERE {FILTER}")["Plan Rows"] == pytest.approx(200, 0.1)
    db.run("SET ufl_qa.enable = off")
    assert db.plan(f"SELECT * FROM sales WHERE {FILTER}")["Plan Rows"] < rows / 3
    db.run("RESET ufl_qa.enable")

    cluster.shards[0].run("INSERT INTO sales TABLE sales")
    db.run("ANALYZE sales_1")
    assert db.plan(f"SELECT * FROM sales_1 WHERE {FILTER}")["Plan Rows"] == pytest.approx(400, 0.1)
    db.run("ALTER SERVER shard_1 OPTIONS (use_remote_estimate 'on')")
    assert db.plan(f"SELECT * FROM sales_1 WHERE {FILTER}")["Plan Rows"] < 100


def test_push_downs_stay(cluster):
    db = cluster.db
    correlate(cluster)
    cluster.shards[0].run("CREATE TABLE ids AS SELECT id, shop AS home FROM sales")
    db.run("""CREATE FOREIGN TABLE ids (id int, home int) SERVER shard_1;
        ANALYZE sales, ids; SET enable_partitionwise_aggregate = on""")
    queries = {
        f"SELECT units FROM sales WHERE {FILTER}": "WHERE",
        f"SELECT tag, sum(units) FROM sales_1 WHERE {FILTER} GROUP BY 1": "GROUP BY",
        "SELECT count(*) FROM sales_1 WHERE shop > 11 AND tag = 'low'": "count(*)",
        f"SELECT * FROM sales_1 WHERE {FILTER} ORDER BY id LIMIT 3": "LIMIT",
        "SELECT units FROM sales_1 JOIN ids USING (id) WHERE shop = 3 AND home = 3": "JOIN",
    }
    before = [(remote_queries(db, query), sorted(db.run(query), key=str)) for query in queries]
    db.run("SELECT ufl_qa.learn('sales'), ufl_qa.learn('ids')")
    for (query, word), (remote, rows) in zip(queries.items(), before, strict=True):
        assert word in remote[0], query
        assert remote_queries(db, query) == remote
        assert sorted(db.run(query), key=str) == rows


def test_foreign_partitions_come_and_go_like_others(cluster):
    db = cluster.db
    db.run(f"CREATE FOREIGN TABLE alone ({COLUMNS}) SERVER shard_1 OPTIONS (table_name 'sales')")
    db.run("SELECT ufl_qa.learn()")
    db.run("""DROP FOREIGN TABLE sales_3; CREATE FOREIGN TABLE sales_4 PARTITION OF sales
        FOR VALUES FROM (3000) TO (4000) SERVER shard_3 OPTIONS (table_name 'sales')""")
    foreign = [("sales_1", "foreign"), ("sales_2", "foreign"), ("sales_4", "pending")]
    assert db.run(STATES)[1:4] == foreign
    assert db.value("SELECT count(*) FROM ufl_qa.itemsets('sales_1')") > 0
    assert db.run("SELECT * FROM ufl_qa.estimates('sales_1 WHERE shop = 3')")
    db.run("SELECT ufl_qa.learn_joins('{\"SELECT FROM sales_1 JOIN shops USING (shop)\"}')")
    db.run("SELECT * FROM ufl_qa.explain('SELECT FROM sales JOIN shops USING (shop) WHERE id > 5')")
    db.run("SELECT ufl_qa.forget()")
    assert db.run(STATES) == []
    db.run("ALTER SERVER shard_2 OPTIONS (SET host %s)", cluster.hosts[1] + "/gone")
    with pytest.raises(psycopg2.OperationalError, match='"shard_2"'):
        db.run("SELECT ufl_qa.learn('sales')")
