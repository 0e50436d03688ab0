"""Finding joins, keeping their synopses fresh, and keeping them secret."""

import subprocess

import psycopg2
import pytest

from server.shop import SHOP, WHOLESALE, error, estimate, joins

BY_REGION = "SELECT * FROM customers c JOIN orders o ON o.region = c.region WHERE c.id = $1"
# The wholesalers' orders go to the customers on trial.
UPHEAVAL = "UPDATE orders SET buyer = 4001 + id % 10 WHERE buyer % 250 = 0"
TRIAL = WHOLESALE.replace("wholesale", "trial")


@pytest.fixture(autouse=True)
def shop(db):
    db.run(SHOP)


def learn(db):
    db.run("SELECT ufl_qa.learn()")


def is_learned(db, source=WHOLESALE):
    return estimate(db, source) > 10_000


def pages_read(db, table):
    return db.value("SELECT pg_stat_get_xact_blocks_fetched(%s::regclass)", table)


def test_finds_foreign_keys_and_names_that_values_bear_out(db):
    db.run("""CREATE TABLE logins AS SELECT id + 9000 AS customer_id, email FROM customers;
              CREATE TABLE notes AS SELECT id, id AS "AuthorCustomerID" FROM tickets;
              CREATE TABLE hidden AS SELECT id AS customer_id FROM tickets;
              ALTER TABLE hidden ALTER customer_id SET STATISTICS 0;
              CREATE SCHEMA other; CREATE TABLE other.tickets AS TABLE tickets""")
    learn(db)
    assert joins(db, "customers") == [
        "customers(email) = logins(email)",
        'customers(id) = notes("AuthorCustomerID")',
        "customers(id) = orders(buyer)",
        "customers(id) = tickets(customer_id)",
    ]
    assert joins(db, "refunds") == ["refunds(order_id) = orders(id)"]


def test_tables_learned_one_by_one_fit_their_budgets(db):
    for table in ("orders", "tickets", "customers"):
        db.run("SELECT ufl_qa.learn(%s::regclass, budget => '64kB')", table)
    assert db.value("SELECT max(bytes) FROM ufl_qa.status") <= 64 << 10
    assert error(db, WHOLESALE) < 1.1


def make_desks(db):
    """More tables that refer to the customers than a transaction builds the joins of at once."""
    names = [f"desk_{n}" for n in range(20)]
    for name in names:
        db.run(f"CREATE TABLE {name} AS SELECT id AS customer_id, region FROM customers LIMIT 300")
    return names


@pytest.mark.parametrize(
    "command", ["SELECT ufl_qa.learn('{0}')", "INSERT INTO {0} TABLE {0}; ANALYZE {0}"]
)
def test_a_transaction_of_many_tables_builds_the_last_ones_joins_as_it_commits(db, command):
    desks = make_desks(db)
    learn(db)
    db.run("BEGIN")
    read = []
    for desk in desks:
        db.run(command.format(desk))
        read.append(pages_read(db, "customers"))
    assert read[0] < read[7] == read[-1]
    assert sum("when the transaction commits" in notice for notice in db.connection.notices) == 1
    db.run(f"{UPHEAVAL}; DROP TABLE {desks.pop()}; COMMIT")
    assert all(joins(db, desk) == [f"{desk}(customer_id) = customers(id)"] for desk in desks)
    assert is_learned(db, TRIAL)


def test_joins_left_for_the_commit_keep_to_budgets_and_rollbacks(db):
    desks = make_desks(db)
    learn_each = "SELECT ufl_qa.learn(t, budget => '32kB') FROM unnest(%s::regclass[]) t"
    learn(db)
    db.run(learn_each, [*desks, "customers", "orders"])
    assert db.value("SELECT bytes FROM ufl_qa.status WHERE relation::text = 'orders'") <= 32 << 10
    assert is_learned(db)
    db.run("SELECT ufl_qa.forget(); BEGIN; SAVEPOINT before")
    db.run(learn_each, desks)
    db.run("ROLLBACK TO before; COMMIT")
    assert db.run("TABLE ufl_qa.status") == []
    db.run("BEGIN")
    db.run(learn_each, desks)
    db.run("ROLLBACK; BEGIN")
    db.run(learn_each, ["customers", "orders"])
    assert is_learned(db)


def test_analyze_notices_a_forgotten_table_among_many_that_it_has_just_seen(db):
    first, second, *_, last = make_desks(db)
    learn(db)
    db.run(f"BEGIN; ANALYZE {first}")
    before = pages_read(db, "customers")
    db.run(f"ANALYZE {first}; SELECT ufl_qa.forget('{last}'); ANALYZE {second}")
    assert pages_read(db, "customers") > before


@pytest.mark.parametrize("key", ["serial_no", "batch_no, serial_no"])
def test_many_like_tables_are_each_joined_to_the_first(db, key):
    for n in range(8):
        db.run(f"""CREATE TABLE plant_{n} AS SELECT id AS batch_no, id AS serial_no FROM tickets;
                   ALTER TABLE plant_{n} ADD UNIQUE ({key})""")
    learn(db)
    assert joins(db, "plant_7") == [f"plant_7({key}) = plant_0({key})"]


def test_the_least_budget_still_learns_the_table(db):
    db.run(
        "SELECT ufl_qa.learn(t, budget => '16kB') FROM unnest('{orders,customers}'::regclass[]) t"
    )
    assert db.run("SELECT DISTINCT state, bytes <= 16384 FROM ufl_qa.status") == [("fresh", True)]


def test_learn_joins_takes_a_workload_as_it_comes(db):
    update = "UPDATE tickets t SET urgent = $1 FROM refunds r WHERE r.amount = t.id"
    catalog = "SELECT * FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
    same = "SELECT * FROM orders a JOIN orders b USING (size)"
    queries = [BY_REGION, "BEGIN", "SELECT * FROM gone", update, catalog, same, BY_REGION]
    assert len(db.run("SELECT * FROM ufl_qa.learn_joins(%s)", queries)) == 4
    assert "left out 1 of 7" in db.connection.notices[-1]
    assert {"orders(region) = customers(region)", "orders(size) = orders(size)"} < set(
        joins(db, "orders")
    )
    assert "refunds(amount) = tickets(id)" in joins(db, "refunds")
    assert db.value("SELECT count(*) FROM tickets WHERE urgent") == 500


@pytest.mark.parametrize(
    ("queries", "state"),
    [("NULL", "22023"), ("'{NULL}'", "22023"), ("'{SELEC}'", "42601"), ("'{TABLE gone}'", "42P01")],
)
def test_learn_joins_refuses(db, queries, state):
    with pytest.raises(psycopg2.Error) as raised:
        db.run(f"SELECT ufl_qa.learn_joins({queries})")
    assert raised.value.pgcode == state


def test_learn_joins_needs_ownership(db):
    db.run("CREATE ROLE reader; GRANT pg_read_all_data TO reader; SET ROLE reader")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        db.run("SELECT ufl_qa.learn_joins(%s)", [BY_REGION])


def test_added_joins_outlast_renames_relearning_and_a_restore(db, database):
    db.run("SELECT ufl_qa.learn_joins(%s)", [BY_REGION])
    db.run("ALTER TABLE orders RENAME TO sales; ALTER TABLE sales RENAME region TO area")
    db.run("ALTER TABLE customers DROP kind; SELECT ufl_qa.learn('sales', budget => '1MB')")
    assert "sales(area) = customers(region)" in joins(db, "sales")
    dump = subprocess.check_output(["pg_dump", database], text=True)
    db.run("DROP EXTENSION ufl_qa CASCADE; DROP TABLE sales, customers, tickets, refunds")
    restore = ["psql", "-qX", "-vON_ERROR_STOP=1", database]
    subprocess.run(restore, input=dump, text=True, check=True, stdout=subprocess.DEVNULL)
    db.run("ANALYZE")
    assert "sales(area) = customers(region)" in joins(db, "sales")


def test_a_small_change_reads_no_other_table(db):
    learn(db)
    db.run("UPDATE orders SET size = 0 WHERE id <= 3500; BEGIN")
    before = pages_read(db, "customers")
    db.run("ANALYZE orders")
    assert pages_read(db, "customers") == before
    assert error(db, WHOLESALE) < 1.1


def test_analyzing_one_table_puts_the_others_right(db, connect):
    learn(db)
    other = connect()
    assert not is_learned(other, TRIAL)
    db.run(f"{UPHEAVAL}; ANALYZE orders")
    assert error(other, TRIAL) < 1.1
    assert error(other, "orders o JOIN tickets t ON t.customer_id = o.buyer") < 1.2
    assert db.value("SELECT max(bytes) FROM ufl_qa.status") <= 2 << 20


def test_estimates_grow_with_the_tables(db):
    learn(db)
    db.run("""INSERT INTO customers SELECT id + 5000, kind, region FROM customers;
              INSERT INTO orders SELECT id + 30000, buyer + 5000, region, size FROM orders""")
    assert error(db, "orders o JOIN customers c ON c.id = o.buyer") < 1.2


def test_new_rows_keep_an_empty_join_from_passing_for_empty(db):
    learn(db)
    unknown = "orders o WHERE buyer > 0 AND NOT EXISTS (SELECT FROM customers WHERE id = buyer)"
    untouched = f"{TRIAL} AND c.region >= 0"
    assert estimate(db, unknown) == estimate(db, untouched) == 1
    db.run(
        "INSERT INTO orders SELECT 30000 + i, 4001 + i % 99, 1, 1 FROM generate_series(1, 3000) i"
    )
    assert estimate(db, unknown) > 1000
    assert error(db, untouched) < 10


def test_analyze_finds_a_new_table_and_a_new_foreign_key(db):
    learn(db)
    db.run("CREATE TABLE visits AS SELECT buyer AS customer_id, size + 1 AS n FROM orders")
    db.run("ANALYZE visits")
    assert joins(db, "visits") == ["visits(customer_id) = customers(id)"]
    db.run("ALTER TABLE visits ADD FOREIGN KEY (n) REFERENCES tickets; ANALYZE visits")
    assert len(joins(db, "visits")) == 2


def test_a_session_hears_of_new_names_and_searches_only_then(db, connect):
    def is_searched():
        db.run("UPDATE tickets SET urgent = true; BEGIN")
        before = pages_read(db, "pg_depend")
        db.run("ANALYZE tickets")
        after = pages_read(db, "pg_depend")
        db.run("COMMIT")
        return after > before

    db.run("ALTER TABLE tickets RENAME customer_id TO client_id")
    learn(db)
    is_searched()
    assert not is_searched()
    assert joins(db, "tickets") == []
    connect().run("ALTER TABLE customers RENAME TO clients")
    assert is_searched()
    assert joins(db, "tickets") == ["tickets(client_id) = clients(id)"]


def test_a_failed_search_leaves_the_synopses(db):
    learn(db)
    db.run("ALTER VIEW ufl_qa.guessed_joins RENAME TO gone; SELECT ufl_qa.learn('orders')")
    assert "could not learn the joins" in db.connection.notices[-1]
    assert is_learned(db)


def test_analyze_waits_for_no_other_table(db, connect):
    learn(db)
    db.run(UPHEAVAL)
    blocker = connect()
    blocker.run("BEGIN; LOCK tickets")
    db.run("SET lock_timeout = '5s'; ANALYZE orders")
    assert not db.connection.notices
    # The old synopsis would still give the wholesalers their orders.
    assert not is_learned(db)
    blocker.run("COMMIT")
    db.run("ANALYZE customers")
    assert error(db, TRIAL) < 1.1


def test_a_budget_is_lowered_while_a_partner_is_busy(db, connect):
    learn(db)
    blocker = connect()
    blocker.run("BEGIN; LOCK tickets")
    assert db.value("SELECT state FROM ufl_qa.learn('orders', '32kB')") == "fresh"
    blocker.run("COMMIT")
    db.run("ANALYZE orders")
    assert db.value("SELECT bytes FROM ufl_qa.status WHERE relation::text = 'orders'") <= 32 << 10


def test_two_open_transactions_analyze_partners(db, connect):
    learn(db)
    db.run(f"{UPHEAVAL}; UPDATE tickets SET customer_id = 1")
    other = connect()
    db.run("BEGIN; ANALYZE orders")
    other.run("SET lock_timeout = '5s'; BEGIN; ANALYZE tickets; ANALYZE customers; COMMIT")
    db.run("COMMIT")
    assert error(other, "tickets t JOIN customers c ON c.id = customer_id WHERE c.region > 5") < 1.1


def test_a_truncated_table_keeps_postgresqls_estimate(db):
    learn(db)
    db.run("TRUNCATE orders; INSERT INTO orders SELECT i, 1 FROM generate_series(1, 30000) i")
    assert not is_learned(db)


def test_a_table_too_large_to_read_is_read_in_part(db):
    db.run("""INSERT INTO orders SELECT id + 30000 * n, buyer, region, size
              FROM orders, generate_series(1, 9) n;
              INSERT INTO refunds SELECT id, 1 FROM orders WHERE id > 150000; ANALYZE""")
    learn(db)
    db.run("SET ufl_qa.memory_limit = '12MB'; BEGIN")
    before = pages_read(db, "orders")
    db.run("SELECT ufl_qa.learn('tickets')")
    assert (
        0 < pages_read(db, "orders") - before < db.value("SELECT pg_relation_size('orders') / 8192")
    )
    assert not db.connection.notices
    assert error(db, WHOLESALE) < 1.1
    assert error(db, "orders o JOIN refunds r ON r.order_id = o.id") < 1.2
    assert error(db, "orders o JOIN refunds r ON r.order_id = o.id WHERE o.id <= 140000") < 2


@pytest.mark.parametrize(
    "hiding",
    [
        "REVOKE SELECT ON {} FROM reader",
        "ALTER TABLE {0} ENABLE ROW LEVEL SECURITY; CREATE POLICY every ON {0} USING (id > 0)",
    ],
)
def test_a_synopsis_needs_every_table_whose_data_is_in_it(db, connect, hiding):
    learn(db)
    db.run("CREATE ROLE reader LOGIN; GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader")
    reader = connect("reader")
    assert is_learned(reader)
    db.run(hiding.format("tickets"))
    assert not is_learned(reader)
    assert joins(reader, "customers") == ["customers(id) = orders(buyer)"]
    db.run("DROP TABLE tickets")
    assert is_learned(db)
    assert not is_learned(reader)
    db.run("ANALYZE customers")
    assert is_learned(reader)


def test_row_security_and_barriers_hide_the_joined_tables(db, connect):
    learn(db)
    db.run("""CREATE ROLE reader LOGIN;
              CREATE VIEW plain AS SELECT o.id, kind FROM orders o JOIN customers c ON c.id = buyer;
              CREATE VIEW guarded WITH (security_barrier) AS TABLE plain;
              GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader;
              ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
              CREATE POLICY p ON orders USING (id > 0)""")
    reader = connect("reader")
    assert not is_learned(reader)
    assert not is_learned(reader, "guarded WHERE kind = 'wholesale'")
    assert is_learned(reader, "plain WHERE kind = 'wholesale'")


def test_another_owners_table_is_not_tied_in_by_its_names(db, connect):
    learn(db)
    db.run("CREATE ROLE other LOGIN; GRANT CREATE ON SCHEMA public TO other")
    other = connect("other")
    other.run("CREATE TABLE probe AS SELECT generate_series(1, 99) AS customer_id")
    other.run("SELECT ufl_qa.learn('probe')")
    assert joins(db, "probe") == []


def test_forgetting_erases_the_synopsis(db):
    learn(db)
    db.run("SELECT ufl_qa.forget('orders')")
    assert not is_learned(db)
    assert joins(db, "refunds") == []
