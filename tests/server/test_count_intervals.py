"""Each rung's interval holds the truth, fresh and stale, on a primary and on its standby."""

from statistics import mean

from server.drawn_counts import Filters, count_each, count_filters, hits_by_method
from server.test_standby import standby  # noqa: F401

# Pages a fifth full make many pages of few rows.
LOAD = """
    SELECT setseed(0.5);
    CREATE TABLE shops AS SELECT i AS shop, i % 7 AS region, i % 30 AS size
    FROM generate_series(0, 2999) i;
    ALTER TABLE shops ADD PRIMARY KEY (shop);
    CREATE TABLE sales (id int, day int, shop int REFERENCES shops, units int, price int)
      WITH (fillfactor = 20, autovacuum_enabled = off);
    INSERT INTO sales
    SELECT i, i / 300, 2999 * random() ^ 2, i % 20 * random(), i / 3000 + 50 * random()
    FROM generate_series(1, 80000) i;
    ALTER TABLE shops SET (autovacuum_enabled = off)"""
CHANGES = {
    "half deleted": "DELETE FROM sales WHERE day % 20 < 10",
    "an update": "UPDATE sales SET units = units + 5, price = 99 - price WHERE shop < 500",
    "an append": "INSERT INTO sales SELECT id, day + 9, shop, 3, price FROM sales WHERE day > 150",
}
JOIN = "sales JOIN shops USING (shop)"


def draw_workload(db, seed):
    sales = Filters(db, "sales", ["id", "day", "units", "price"], seed)
    shops = Filters(db, "shops", ["region", "size"], seed)
    joins = [f"{sales.draw(1)} AND {shops.draw(1)}" for _ in range(50)]
    filters = [sales.draw(2) for _ in range(150)]
    return count_filters(db, "sales", filters) + count_filters(db, JOIN, joins)


def test_every_rung_covers_the_truth_in_every_state(db, standby):  # noqa: F811
    def check(state, *methods):
        workload = draw_workload(db, seed=len(state))
        db.run("SELECT pg_logical_emit_message(true, '', '')")
        written = db.value("SELECT pg_current_wal_flush_lsn()::text")
        standby.wait_until("SELECT pg_last_wal_replay_lsn() >= %s", written)
        for session in (db, standby):
            session.run("SET max_parallel_workers_per_gather = 0; SET jit = off")
            hits = hits_by_method(session, workload)
            assert all(hits.pop("count", []))
            assert {name for name in hits if len(hits[name]) >= 20} == set(methods), state
            assert min(mean(hits[name]) for name in methods) >= 0.92, state

    db.run(LOAD)
    db.run("VACUUM ANALYZE")
    check("never learned", "sample")
    db.run("SELECT ufl_qa.learn('shops'), ufl_qa.learn('sales', sample_fraction => 0.1)")
    check("fresh", "model", "synopsis")
    db.run("DELETE FROM sales WHERE id BETWEEN 5000 AND 5050")
    check("a few rows deleted", "model", "sample")
    for state, change in CHANGES.items():
        db.run("VACUUM ANALYZE sales")
        db.run(change)
        check(state, "sample")


def test_samples_of_groups_cover_the_truth(db):
    db.run(LOAD + "; ANALYZE; SET max_parallel_workers_per_gather = 0")
    forms = [
        "SELECT DISTINCT id / {} FROM sales",
        "SELECT FROM sales GROUP BY shop, id % {} HAVING max(units) > 3",
    ]
    hits = hits_by_method(
        db, count_each(db, [form.format(n) for form in forms for n in range(1, 30)])
    )
    assert len(hits["group_sample"]) >= 20
    assert mean(hit for method in hits for hit in hits[method] if method != "count") >= 0.92
