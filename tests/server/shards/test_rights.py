"""A fit has the rights of a plain SELECT, and ships nothing that its caller could not read."""

import psycopg2
import pytest

from server.shards.cluster import EVERYWHERE, JOIN, SHOPS
from server.shards.servers import NAMES

FIT = "SELECT * FROM fit_regression(%s, 'units')"


@pytest.fixture
def alice(cluster, connect):
    cluster.on_shards("GRANT SELECT ON sales TO remote")
    cluster.db.run("CREATE ROLE alice LOGIN; GRANT SELECT ON sales, shops TO alice")
    for name in NAMES:
        cluster.db.run(f"""CREATE USER MAPPING FOR alice SERVER {name}
            OPTIONS (user 'remote', password_required 'false')""")
    return connect("alice")


def test_row_security_holds_on_both_sides(cluster, alice):
    cluster.on_shards("""ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
        CREATE POLICY thirds ON sales USING (id % 3 > 0)""")
    cluster.db.run("""ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON sales USING (tag <> 'a' AND shop > length(current_user) * 3);
        ALTER TABLE shops ENABLE ROW LEVEL SECURITY;
        CREATE POLICY big ON shops USING (area > 20)""")
    assert alice.value(f"SELECT count(*) FROM ({JOIN}) j") < 1500
    cluster.check(JOIN, EVERYWHERE, db=alice)


def test_no_error_quotes_a_row_that_row_security_hides(cluster, alice):
    cluster.on_shards("UPDATE sales SET tag = CASE WHEN shop = 7 THEN 'secret' ELSE shop::text END")
    cluster.shards[0].run(f"{SHOPS}; GRANT SELECT ON shops TO remote")
    # The policy is the dearer filter, which a planner tries last.
    cluster.db.run("""ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
        CREATE POLICY own ON sales USING (shop + 1 + 1 + 1 + 1 <> 11);
        CREATE FOREIGN TABLE far (shop int, area int) SERVER shard_1 OPTIONS (table_name 'shops');
        GRANT SELECT ON far TO alice""")
    cluster.check(f"{JOIN} WHERE id >= 1000 AND tag::int > 50", EVERYWHERE, db=alice)
    source = """SELECT units, price FROM sales JOIN far ON tag::int = far.shop
        WHERE far.shop = 9 AND id BETWEEN 1000 AND 1999"""
    cluster.check(source, EVERYWHERE[:1], db=alice)


def test_a_value_stays_a_value_however_a_shard_reads_strings(cluster):
    cluster.shards[0].run(SHOPS)
    cluster.db.run("""DROP TABLE shops; SET app.kind = 'b\\';
        ALTER SERVER shard_1 OPTIONS (options '-c standard_conforming_strings=off');
        CREATE FOREIGN TABLE shops (shop int, area int, kind text) SERVER shard_1""")
    source = f"{JOIN} WHERE kind <> current_setting('app.kind')"
    cluster.check(source, EVERYWHERE)
    assert cluster.parts(source)["sales_1"][1] == "has its own shops"


def test_grants_hold_on_both_sides(cluster, alice):
    cluster.db.run(
        "REVOKE SELECT ON sales FROM alice; GRANT SELECT (units, price) ON sales TO alice"
    )
    cluster.check("SELECT units, price FROM sales", EVERYWHERE, db=alice)
    with pytest.raises(psycopg2.errors.InsufficientPrivilege, match="table sales"):
        alice.run(FIT, JOIN)
    cluster.shards[1].run("REVOKE SELECT ON sales FROM remote")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege, match='shard "shard_2": permission'):
        alice.run(FIT, "SELECT units, price FROM sales")


def test_the_rules_for_mappings_and_passwords_hold(cluster, alice):
    cluster.db.run("ALTER USER MAPPING FOR alice SERVER shard_3 OPTIONS (DROP password_required)")
    with pytest.raises(psycopg2.Error, match=r'shard "shard_3": password .*required'):
        alice.run(FIT, JOIN)
    cluster.db.run("DROP USER MAPPING FOR alice SERVER shard_3")
    with pytest.raises(psycopg2.errors.UndefinedObject, match="user mapping not found"):
        alice.run(FIT, JOIN)
    cluster.db.run("CREATE VIEW lent AS SELECT * FROM sales; GRANT SELECT ON lent TO alice")
    cluster.check(JOIN.replace("sales", "lent"), EVERYWHERE, db=alice)


def test_what_a_view_hides_is_not_shipped(cluster, alice):
    rounded = "SELECT shop, area / 10 AS size FROM shops"
    cluster.db.run(f"""CREATE VIEW sizes AS {rounded};
        CREATE VIEW barred WITH (security_barrier) AS {rounded};
        GRANT SELECT ON sizes, barred TO alice""")
    source = "SELECT units, size FROM sales JOIN sizes USING (shop)"
    cluster.check(source, EVERYWHERE, db=alice)
    cluster.db.run("ALTER TABLE shops ENABLE ROW LEVEL SECURITY")
    cluster.check(source, [], db=alice)
    cluster.db.run("ALTER TABLE shops DISABLE ROW LEVEL SECURITY; REVOKE ALL ON shops FROM alice")
    cluster.check(source, [], db=alice)
    assert "only a view lets you read shops" in cluster.parts(source, alice)["sales_1"][1]
    cluster.check(source.replace("sizes", "barred"), EVERYWHERE, db=alice)


def test_only_a_user_of_the_server_looks_for_copies(cluster, alice):
    cluster.on_shards(f"{SHOPS}; GRANT SELECT ON shops TO remote")
    cluster.db.run("GRANT USAGE ON FOREIGN SERVER shard_1 TO alice")
    parts = cluster.parts(JOIN, alice)
    assert parts["sales_1"][1] == "has its own shops"
    assert parts["sales_2"][1].startswith("is shipped")


def test_a_user_who_may_not_call_the_extension_fetches(cluster, alice):
    cluster.shards[0].run("REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA ufl_qa FROM PUBLIC")
    cluster.check(JOIN, EVERYWHERE[1:], db=alice)
