"""The planner's rows for joins, and what it does with them."""

import itertools
import random

import pytest

from server.session import loaded_database
from server.shop import SHOP, WHOLESALE, error, estimate

SCHEMA = f"""{SHOP}
CREATE TABLE slots (day int, room text, floor int, PRIMARY KEY (day, room));
INSERT INTO slots SELECT i / 4, 'r' || i % 500, i % 500 / 100 FROM generate_series(1, 4000) i;
CREATE TABLE bookings AS SELECT day, room FROM slots, generate_series(1, 1 + 4 * (floor = 0)::int);
CREATE TABLE sales (id int, customer_id int, month int) PARTITION BY HASH (customer_id);
CREATE TABLE sales_0 PARTITION OF sales FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE sales_1 (month int, customer_id int, id int);
ALTER TABLE sales ATTACH PARTITION sales_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO sales SELECT id, buyer, size % 12 FROM orders;
CREATE TABLE badges (customer_id int, gold boolean) PARTITION BY HASH (customer_id);
CREATE TABLE badges_0 PARTITION OF badges FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE badges_1 PARTITION OF badges FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO badges SELECT id, kind = 'wholesale' FROM customers;
CREATE TABLE regions AS SELECT generate_series(0, 19) AS number;
ANALYZE;
SELECT ufl_qa.learn();
SELECT ufl_qa.forget('regions');
"""
ORDERS_OF = "SELECT FROM orders o WHERE o.buyer = c.id"
# Each has few rows for a customer, so that their joins stay small.
BY_CUSTOMER = [
    ("customers", "id", "kind = 'retail'"),
    ("customers", "id", "region < 5"),
    ("badges", "customer_id", "NOT gold"),
    ("(SELECT * FROM orders WHERE id < 1000 AND size < 30) o", "buyer", "region < 10"),
    ("(SELECT * FROM tickets WHERE NOT urgent AND id < 400) t", "customer_id", "id < 200"),
]
THREE = "customers c JOIN orders o ON o.buyer = c.id JOIN tickets t ON t.customer_id = c.id"


@pytest.fixture(scope="module")
def shop(admin, template):
    with loaded_database(admin, template, "shop", SCHEMA) as session:
        yield session


@pytest.fixture
def db(shop):
    shop.run("BEGIN")
    yield shop
    shop.run("ROLLBACK")


def nodes(plan):
    yield plan
    for child in plan.get("Plans", []):
        yield from nodes(child)


@pytest.mark.parametrize(
    "source",
    [
        WHOLESALE,
        "orders o JOIN customers c ON c.id = o.buyer WHERE c.kind = 'trial'",
        "orders o JOIN customers c ON c.id = o.buyer WHERE upper(c.kind) = 'WHOLESALE'",
        "orders o JOIN customers c ON c.id = o.buyer WHERE c.region = 3 AND o.region = 3",
        "orders o JOIN tickets t ON t.customer_id = o.buyer WHERE t.urgent",
        f"{THREE} WHERE c.kind = 'wholesale' AND o.size < 50",
        "orders o JOIN refunds r ON r.order_id = o.id WHERE o.size >= 90",
        "orders a JOIN orders b USING (buyer) WHERE a.region = 3 AND b.region = 3",
        "slots JOIN bookings USING (day, room) WHERE floor = 0",
        "sales s JOIN customers c ON c.id = s.customer_id WHERE kind = 'wholesale' AND month < 6",
        "customers c LEFT JOIN orders o ON o.buyer = c.id WHERE c.kind = 'wholesale'",
        "customers c LEFT JOIN orders o ON o.buyer = c.id WHERE c.kind = 'trial' AND o.id IS NULL",
        "orders o LEFT JOIN tickets t ON t.customer_id = o.buyer AND t.urgent",
        "orders o WHERE buyer IN (SELECT id FROM customers WHERE kind = 'wholesale')",
        f"customers c WHERE kind = 'trial' AND EXISTS ({ORDERS_OF})",
        f"customers c WHERE kind = 'trial' AND NOT EXISTS ({ORDERS_OF})",
        "orders o WHERE NOT EXISTS (SELECT FROM customers WHERE id = buyer AND kind = 'wholesale')",
        "tickets t WHERE urgent AND EXISTS"
        " (SELECT FROM customers c JOIN orders o ON o.buyer = c.id"
        "  WHERE c.id = t.customer_id AND c.kind = 'wholesale')",
        # The next two have a table that is not learned.
        "orders o JOIN customers c ON c.id = o.buyer JOIN regions r ON r.number = o.region"
        " WHERE c.kind = 'wholesale'",
        "orders o JOIN customers c ON c.id = o.buyer LEFT JOIN regions r ON r.number = o.size"
        " WHERE c.kind = 'wholesale'",
        # A cycle, closed by PostgreSQL's selectivity.
        f"{THREE} WHERE t.id = o.size AND c.kind = 'wholesale'",
    ],
)
def test_is_right_where_postgresql_is_not(db, source):
    ours = error(db, source)
    db.run("SET LOCAL ufl_qa.enable_joins = off")
    assert ours < 1.3 < error(db, source) / 1.1


@pytest.mark.parametrize(
    "source",
    [
        "orders o JOIN customers c ON c.id = o.buyer",
        "orders o FULL JOIN refunds r ON r.order_id = o.id",
        "orders o JOIN customers c ON c.id = o.buyer WHERE o.id = 7",
        "orders o JOIN customers c ON c.id = o.buyer WHERE c.id = 250",
        "orders o LEFT JOIN customers c ON c.id = o.buyer LEFT JOIN refunds r ON r.order_id = o.id",
        "refunds r LEFT JOIN orders o ON r.order_id = o.id LEFT JOIN customers c ON c.id = o.buyer",
        "customers c, LATERAL (SELECT count(*) FROM orders WHERE buyer = c.id) n",
    ],
)
def test_stays_right_where_postgresql_is(db, source):
    assert error(db, source) < 1.15


def test_a_rare_filter_leaves_no_key_without_rows(db):
    """The sample has no hit for most single keys, which must not pass for proof of none."""
    source = "orders o JOIN customers c ON c.id = o.buyer WHERE o.size = 5 AND c.email = "
    assert all(error(db, f"{source} 'c{250 * n}@example.org'", 3) < 5 for n in range(1, 21))
    source = f"{WHOLESALE} AND o.size = 5 AND c.region = "
    assert max(error(db, f"{source} {region}", 3) for region in range(20)) < 5


def test_an_address_tells_a_heavy_key_from_its_neighbours(db):
    source = "orders o JOIN customers c ON c.id = o.buyer WHERE c.email = 'c{}@example.org'"
    assert max(error(db, source.format(250 * n)) for n in range(1, 21)) < 1.1
    assert max(error(db, source.format(250 * n + 1)) for n in range(1, 20)) < 1.5


def test_a_chain_of_look_ups_reads_no_synopsis(db):
    def source_of(source):
        return db.value("SELECT source FROM ufl_qa.explain(%s) LIMIT 1", f"SELECT * FROM {source}")

    chain = "orders o JOIN customers c ON c.id = o.buyer LEFT JOIN refunds r ON r.order_id = o.id"
    assert source_of(f"{chain} WHERE o.id = 7") == "PostgreSQL"
    assert source_of(f"{chain} WHERE c.email = 'c7@example.org'") == "synopses"
    padded = "customers c LEFT JOIN orders o ON c.id = o.buyer AND o.id = 7"
    assert source_of(padded) == "synopses"


@pytest.mark.parametrize(
    "source",
    [
        "refunds r FULL JOIN orders o ON r.order_id = o.id WHERE r.order_id IS NULL",
        "orders o FULL JOIN refunds r ON r.order_id = o.id WHERE r.order_id IS NULL",
        "orders o FULL JOIN refunds r ON r.order_id = o.id WHERE o.id IS NULL",
        "orders o LEFT JOIN refunds r ON r.order_id = o.id"
        " WHERE NOT EXISTS (SELECT FROM orders again WHERE again.id = r.order_id)",
    ],
)
def test_padded_rows_pass_is_null_and_not_exists(db, source):
    assert error(db, source) < 1.2


def test_the_order_of_the_search_makes_no_difference(db):
    tables = ["customers c", "orders o", "tickets t", "refunds r", "regions g"]
    where = """WHERE o.buyer = c.id AND t.customer_id = c.id AND r.order_id = o.id
               AND g.number = c.region AND t.urgent AND o.size > 50"""
    source = f"{', '.join(tables)} {where}"
    found = {estimate(db, source)}
    db.run("SET LOCAL geqo_threshold = 2")
    for seed in (0, 0.3, 0.7):
        db.run("SET LOCAL geqo_seed = %s", seed)
        found.add(estimate(db, source))
    db.run("SET LOCAL join_collapse_limit = 1")
    for order in random.Random(1).sample(list(itertools.permutations(tables)), 12):
        found.add(estimate(db, f"{' CROSS JOIN '.join(order)} {where}"))
    assert max(found) <= min(found) * 1.02
    assert error(db, source) < 1.5


def random_join(draw, aliases):
    """Returns a FROM item, and the column for the customer in each of its tables."""
    if len(aliases) == 1:
        table, key, condition = draw.choice(BY_CUSTOMER)
        item = f"(SELECT {key} AS k FROM {table} WHERE {draw.choice([condition, 'true'])})"
        return f"{item} {aliases[0]}", [f"{aliases[0]}.k"]
    cut = draw.randrange(1, len(aliases))
    (left, keys), (right, others) = (
        random_join(draw, aliases[:cut]),
        random_join(draw, aliases[cut:]),
    )
    kind = draw.choice(["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
    return f"({left} {kind} {right} ON {draw.choice(keys)} = {draw.choice(others)})", keys + others


def test_random_trees_of_outer_semi_and_anti_joins(db):
    draw = random.Random(1)
    errors = []
    for _ in range(60):
        source, keys = random_join(draw, "abcd"[: draw.randint(2, 4)])
        inner, others = random_join(draw, "xy"[: draw.randint(1, 2)])
        exists = f"EXISTS (SELECT FROM {inner} WHERE {draw.choice(others)} = {draw.choice(keys)})"
        where = draw.choice(["true", exists, f"NOT {exists}", f"{draw.choice(keys)} IS NULL"])
        errors.append(error(db, f"{source} WHERE {where}", floor=100))
    assert sorted(errors)[47] < 1.2
    # The rest are NOT EXISTS on a column that is padded, or that several outer joins lie over.
    assert sorted(errors)[-5] < 1.5


def test_the_inner_side_of_a_loop_finds_the_outer_keys_rows(db):
    db.run("SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off")
    db.run("SET LOCAL enable_memoize = off; SET LOCAL enable_material = off")
    query = f"SELECT * FROM {WHOLESALE} AND c.id <= 500"
    outer, inner = db.plan(query)["Plans"]
    assert (outer["Relation Name"], inner["Relation Name"]) == ("customers", "orders")
    assert inner["Plan Rows"] == pytest.approx(880, rel=0.1)
    db.run("SET LOCAL ufl_qa.enable_joins = off")
    stock = db.plan(query)["Plans"][1]
    assert stock["Plan Rows"] < 10
    assert inner["Total Cost"] > 5 * stock["Total Cost"]


def test_many_rows_are_hashed_and_not_looped_over(db):
    query = """SELECT * FROM customers c JOIN orders o ON o.buyer = c.id
               JOIN orders next ON next.id = o.id + 1 WHERE c.kind = 'wholesale'"""
    assert db.plan(query)["Node Type"] == "Hash Join"
    db.run("SET LOCAL ufl_qa.enable_joins = off")
    assert db.plan(query)["Node Type"] == "Nested Loop"


def test_a_hash_table_is_sized_for_the_join_below_it(db):
    db.run("SET LOCAL join_collapse_limit = 1; SET LOCAL enable_nestloop = off")
    query = f"SELECT * FROM generate_series(1, 1000000) n JOIN (SELECT o.id FROM {WHOLESALE}) w"
    query += " ON n = w.id"
    sizes = [node["Plan Rows"] for node in nodes(db.plan(query)) if node["Node Type"] == "Hash"]
    assert max(sizes) == pytest.approx(estimate(db, WHOLESALE), rel=0.01)


def test_workers_share_the_rows(db):
    rows = estimate(db, WHOLESALE)
    for name in ("parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size"):
        db.run(f"SET LOCAL {name} = 0")
    db.run("SET LOCAL max_parallel_workers_per_gather = 2")
    gather = db.plan(f"SELECT * FROM {WHOLESALE}")
    assert (gather["Workers Planned"], gather["Plan Rows"]) == (2, rows)
    assert gather["Plans"][0]["Plan Rows"] == pytest.approx(rows / 2.4, abs=1)


def test_the_parts_of_a_partitionwise_join_add_up(db):
    source = "sales s JOIN badges b USING (customer_id) WHERE b.gold"
    db.run("SET LOCAL enable_partitionwise_join = on")
    assert db.plan(f"SELECT * FROM {source}")["Node Type"] == "Append"
    assert error(db, source) < 1.25


def test_truncated_partitions_keep_postgresqls_estimate(db):
    source = "sales s JOIN customers c ON c.id = s.customer_id WHERE kind = 'wholesale'"
    db.run("TRUNCATE sales; INSERT INTO sales SELECT id, 4001, 1 FROM orders")
    assert estimate(db, source) < 1000


def test_a_foreign_server_still_gets_its_join(db):
    db.run("""CREATE EXTENSION postgres_fdw;
              CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw;
              CREATE USER MAPPING FOR PUBLIC SERVER far;
              CREATE FOREIGN TABLE a (k int) SERVER far;
              CREATE FOREIGN TABLE b (k int) SERVER far""")
    source = "a JOIN b USING (k) JOIN orders o ON o.id = k JOIN customers c ON c.id = o.buyer"
    plan = db.plan(f"SELECT 1 FROM {source} WHERE a.k BETWEEN 1 AND 5 AND b.k BETWEEN 1 AND 5")
    pushed = [node.get("Relations") for node in nodes(plan)]
    assert "(a) INNER JOIN (b)" in pushed


@pytest.mark.parametrize("tables", [12, 20, 70])
def test_many_tables(db, tables):
    """Each further table matches one row. Past 64 tables the estimates are PostgreSQL's."""
    more = "".join(f" JOIN customers c{n} ON c{n}.id = o.buyer" for n in range(tables - 2))
    source = f"customers c JOIN orders o ON c.id = o.buyer {more} WHERE c.kind = 'wholesale'"
    if tables > 64:
        db.run("SET LOCAL join_collapse_limit = 1")
    assert (estimate(db, source) == estimate(db, WHOLESALE)) == (tables <= 64)


def test_the_switches(db):
    def is_learned():
        return estimate(db, WHOLESALE) > 10_000

    db.run(f"PREPARE cached AS SELECT * FROM {WHOLESALE}")
    for setting in ("enable_joins", "enable"):
        assert db.plan("EXECUTE cached")["Plan Rows"] > 10_000
        db.run(f"SET LOCAL ufl_qa.{setting} = off")
        assert db.plan("EXECUTE cached")["Plan Rows"] < 1000
        db.run(f"RESET ufl_qa.{setting}")
    db.run("SELECT ufl_qa.set_planner('orders', false)")
    assert not is_learned()
    db.run("SET LOCAL ufl_qa.enable = 'all'")
    assert is_learned()


@pytest.mark.parametrize(
    ("source", "origin", "reason"),
    [
        (WHOLESALE, "synopses", None),
        (f"{WHOLESALE} AND c.region < o.size", "synopses", "A condition"),
        ("orders o JOIN customers c ON c.id = o.size", "PostgreSQL", "Not every table"),
        ("orders o JOIN regions g ON g.number = o.region", "PostgreSQL", '"g" has no learned'),
    ],
)
def test_explain_names_the_source(db, source, origin, reason):
    query = "SELECT source, reason FROM ufl_qa.explain(%s) LIMIT 1"
    ((found, why),) = db.run(query, f"SELECT * FROM {source}")
    assert found == origin
    assert why.startswith(reason) if reason else why is None
