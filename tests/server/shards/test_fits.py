"""A fit over shards is the fit of the rows that a plain SELECT would give."""

import pytest

from server.shards.cluster import COLUMNS, EVERYWHERE, JOIN, ROWS, SHOPS, assert_close

ONE, TWO, THREE = EVERYWHERE
SALES = "SELECT units, price FROM sales"


def test_joins_and_expressions_run_on_the_shards(cluster):
    cluster.db.run("""CREATE FUNCTION root(int) RETURNS float8 LANGUAGE plpgsql STABLE
        AS 'BEGIN RETURN sqrt($1); END'""")
    for source in (
        JOIN,
        "SELECT units, ln(price + 1), tag = 'a' AS a FROM sales WHERE shop % 2 = 0",
        "SELECT units, root(area), upper(kind) FROM sales JOIN shops USING (shop) WHERE area > 9",
        "SELECT units, coalesce(area, -1) AS area, kind FROM sales LEFT JOIN shops USING (shop)",
        "SELECT units, price FROM sales LEFT JOIN shops USING (shop) WHERE area IS NULL",
        f"{SALES} WHERE shop IN (SELECT shop FROM shops WHERE area > 40)",
        f"{SALES} WHERE NOT EXISTS (SELECT FROM shops WHERE shops.shop = sales.shop)",
        "SELECT units, price FROM sales, shops",
        # Shop 57 has no facts, and an area of 0.
        "SELECT units, ln(area) FROM sales JOIN shops USING (shop)",
    ):
        cluster.check(source, EVERYWHERE)
    cluster.check(JOIN, EVERYWHERE, ", weights => 'price', interactions => '{kind:area}'")
    cluster.check(f"{SALES} WHERE id >= 2000", [TWO, THREE])
    cluster.check("SELECT units, price FROM sales_2", [TWO])


def test_the_shards_send_no_rows(cluster):
    cluster.on_shards("""ALTER TABLE sales RENAME TO hidden;
        CREATE VIEW sales AS SELECT * FROM hidden
        WHERE 1 / (current_setting('transaction_read_only') = 'on')::int = 1""")
    assert cluster.db.value("SELECT (ufl_qa.summary(ufl_qa.fit(%s, 'units'))).terms", JOIN) == 8
    with pytest.raises(Exception, match="division by zero"):
        cluster.db.run(JOIN)


def test_what_might_differ_is_fetched(cluster):
    cluster.db.run("CREATE TABLE many AS SELECT generate_series(1, 30000) n; ANALYZE many")
    cluster.db.run("SET timezone = 'Asia/Tokyo'; SET extra_float_digits = 0")
    early = """CASE WHEN tag = 'a' THEN jsonb '"a"' ELSE '"D"' END < '"B"' AS early"""
    for source, why in (
        ("SELECT units, area FROM shops LEFT JOIN sales USING (shop)", "outer or semi join"),
        ("SELECT units, tag < 'b' AS early FROM sales", "might mean something else"),
        ("SELECT units, id::information_schema.cardinal_number FROM sales", "might mean"),
        ("SELECT units, length(units::text) FROM sales", "might mean something else"),
        ("SELECT units, extract(hour FROM sold) FROM sales", "might mean something else"),
        (f"{SALES} WHERE sold::date = '2024-01-12' OR id % 9 = 0", "one of its filters"),
        (f"{SALES} WHERE shop > (SELECT min(area) + 9 FROM shops)", "more than scan"),
        ("SELECT units, tableoid::int8 % 2 AS odd FROM sales", "computed here"),
        ("SELECT units, area FROM sales JOIN shops ON sales.shop < area / 9", "more than scan"),
        ("SELECT units, n FROM sales JOIN many ON id = n", "fewer bytes"),
        (f"SELECT units, {early} FROM sales", "might mean something else"),
    ):
        cluster.check(source, [])
        assert any(why in (note or "") for _, note in cluster.parts(source).values()), source
    cluster.db.run("SET ufl_qa.enable_shards = off")
    cluster.check(JOIN, [])


def test_stable_values_are_those_of_the_coordinator(cluster):
    cluster.db.run("""SET timezone = 'Asia/Tokyo'; SET app.shop = 20; SET app.tag = 'b\\';
        SET standard_conforming_strings = off; SET datestyle = 'German'""")
    cluster.check(
        """SELECT units, sold - date '2024-01-03'::timestamptz AS age FROM sales
           WHERE shop > current_setting('app.shop')::int AND sold > '2024-01-08'::date::timestamptz
             AND tag || chr(92) <> current_setting('app.tag')""",
        EVERYWHERE,
    )


def test_remote_names_and_several_partitions_on_a_server(bare):
    bare.db.run(f"{SHOPS}; CREATE TABLE sales ({COLUMNS}) PARTITION BY RANGE (id)")
    bare.shards[0].run(f"""CREATE TABLE sales ({COLUMNS}); INSERT INTO sales {ROWS} WHERE i < 900;
        DROP SCHEMA IF EXISTS "Odd" CASCADE; CREATE SCHEMA "Odd";
        CREATE TABLE "Odd"."a""b" AS SELECT * FROM sales; UPDATE "Odd"."a""b" SET id = id + 1000;
        ALTER TABLE "Odd"."a""b" RENAME price TO "the price";
        ALTER TABLE "Odd"."a""b" ADD price int;
        CREATE TYPE one AS ENUM ('a', 'B', 'c', 'D'); CREATE TYPE two AS ENUM ('D', 'c', 'B', 'a');
        ALTER TABLE sales ALTER tag TYPE one USING tag::one;
        ALTER TABLE "Odd"."a""b" ALTER tag TYPE two USING tag::two""")
    bare.db.run("""CREATE FOREIGN TABLE low PARTITION OF sales FOR VALUES FROM (0) TO (1000)
          SERVER shard_1 OPTIONS (table_name 'sales');
        CREATE FOREIGN TABLE high (sold timestamptz, tag text, units float8,
          price numeric(8,2) OPTIONS (column_name 'the price'), shop int, id int)
          SERVER shard_1 OPTIONS (schema_name 'Odd', table_name 'a"b');
        ALTER TABLE sales ATTACH PARTITION high DEFAULT""")
    bare.check(JOIN, [ONE])
    assert list(bare.parts(JOIN)) == ["low, high"]


def test_a_remote_type_that_is_read_otherwise_is_fetched(cluster):
    cluster.shards[0].run("ALTER TABLE sales ALTER price TYPE numeric USING price + 0.004")
    cluster.shards[1].run("ALTER TABLE sales ALTER tag TYPE char(3)")
    cluster.shards[2].run("ALTER TABLE sales ALTER tag TYPE varchar(3)")
    cluster.check(JOIN, [THREE])
    assert "declared numeric(8,2) is numeric there" in cluster.parts(JOIN)["sales_1, sales_2"][1]
    cluster.db.run("SET app.price = 1")
    source = "SELECT units, shop FROM sales WHERE price > current_setting('app.price')::numeric"
    cluster.check(source, [TWO, THREE])


def test_levels_have_the_coordinators_equality_and_order(cluster):
    if not cluster.db.value("SELECT bool_or(collname = 'und-x-icu') FROM pg_collation"):
        pytest.skip("the server was built without ICU")
    caseless = """CREATE COLLATION caseless
        (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"""
    cluster.shards[0].run(f"""{caseless}; ALTER TABLE sales ALTER tag TYPE text COLLATE caseless;
        UPDATE sales SET tag = 'A' WHERE id % 5 = 0""")
    cluster.db.run(f"""{caseless}; CREATE TYPE kind AS ENUM ('street', 'kiosk', 'Mall');
        ALTER TABLE shops ALTER kind TYPE kind USING kind::kind;
        ALTER TABLE sales ALTER tag TYPE text COLLATE "und-x-icu"; SET app.tag = 'a'""")
    cluster.check(JOIN, EVERYWHERE)
    cluster.check(f"{JOIN} WHERE tag <> current_setting('app.tag')", EVERYWHERE)
    cluster.db.run("ALTER TABLE sales ALTER tag TYPE text COLLATE caseless")
    cluster.check(JOIN, [])


def test_rows_outside_the_bounds_count_where_a_select_has_them(cluster):
    cluster.shards[0].run("UPDATE sales SET id = id + 2000 WHERE id % 2 = 0")
    cluster.db.run("SET app.id = 3000")
    cluster.check(JOIN, EVERYWHERE)
    cluster.check(f"{JOIN} WHERE id >= 3000", [THREE])
    cluster.check(f"{JOIN} WHERE id >= current_setting('app.id')::int", [THREE])


def test_a_shard_uses_its_own_dimension_only_if_the_rows_are_the_same(cluster):
    cluster.shards[0].run(f"{SHOPS} ORDER BY area")
    cluster.shards[1].run(f"{SHOPS}; UPDATE shops SET area = area + 1 WHERE shop = 30")
    cluster.shards[2].run("CREATE TABLE shops (other int)")
    cluster.check(JOIN, EVERYWHERE)
    notes = [note[:11] for _, note in cluster.parts(JOIN).values() if note]
    assert notes == ["has its own", "is shipped ", "is shipped "]

    cluster.db.run("""DROP TABLE shops; CREATE FOREIGN TABLE shops (shop int, area int, kind text)
        SERVER shard_2""")
    cluster.check(JOIN, EVERYWHERE)
    assert cluster.parts(JOIN)["sales_2"][1] == "has its own shops"
    assert cluster.parts(JOIN)["sales_1"][1].startswith("is shipped shops")
    alone = JOIN.replace("sales", "sales_2")
    cluster.check(alone, [TWO])
    assert cluster.parts(alone) == {"sales_2": (TWO, "has its own shops")}


def test_a_volatile_dimension_is_the_same_for_all(cluster):
    source = "SELECT units, r FROM sales, (SELECT random() AS r) once"
    assert cluster.readers(source) == EVERYWHERE
    note = cluster.db.value("SELECT note FROM fit_regression(%s, 'units') WHERE term = 'r'", source)
    assert "constant" in note


def test_groups_folds_and_second_passes_match_a_local_table(cluster):
    db = cluster.db
    db.run("CREATE TABLE whole AS TABLE sales")
    for query in (
        """SELECT group_key, t.* FROM ufl_qa.cofactors_by(%s, '{kind,tag}'),
           ufl_qa.cofactor_table(cofactors) t""",
        "SELECT * FROM ufl_qa.penalty_path(ufl_qa.fit(%s, 'units', penalty => 'ridge'))",
        """SELECT * FROM ufl_qa.penalty_path(
           ufl_qa.fit(%s, 'units', penalty => 'lasso', fold_by => 'area'))""",
        "SELECT * FROM fit_regression(%s, 'units', cluster_by => 'kind')",
        "SELECT * FROM fit_regression(%s, 'units', std_errors => 'hc1')",
        "SELECT * FROM fit_regression(%s, 'units', method => 'materialized')",
        "SELECT * FROM fit_regression(%s, 'units', method => 'sql')",
        "SELECT join_rows, rows_in FROM ufl_qa.explain_join(%s) WHERE parent IS NULL",
    ):
        assert_close(db.run(query, JOIN), db.run(query, JOIN.replace("sales", "whole")))


def test_workers_and_folds_by_position_serve_every_part(cluster):
    cluster.db.run("SET parallel_setup_cost = 0; LOAD 'auto_explain'")
    cluster.db.run("SET auto_explain.log_min_duration = 0; SET auto_explain.log_verbose = on")
    cluster.db.run("SET auto_explain.log_nested_statements = on")
    cluster.check(JOIN, EVERYWHERE)
    cluster.db.run("""UPDATE sales SET id = id / 1000 * 1000, shop = 1, price = 1, tag = 'a',
        sold = NULL, units = 1""")
    matrix = cluster.db.value(
        "SELECT ufl_qa.cofactors('SELECT id FROM sales', folds => 5)::text::json"
    )
    assert matrix["fold_by"] == ["(position)"]
    assert sum(fold["rows"] for fold in matrix["folds"]) == 4000
    assert min(fold["rows"] for fold in matrix["folds"]) > 600


def test_a_transaction_sees_its_own_writes_and_one_snapshot_of_a_shard(cluster):
    rows = "SELECT (ufl_qa.summary(ufl_qa.fit('SELECT id, shop FROM sales', 'id'))).rows_used"
    cluster.db.run("BEGIN; DELETE FROM sales WHERE id BETWEEN 1900 AND 2099")
    cluster.db.run("UPDATE shops SET area = 5 WHERE shop = 9")
    assert cluster.db.value(rows) == 3800
    cluster.shards[0].run("DELETE FROM sales WHERE id < 1100")
    assert cluster.db.value(rows) == 3800
    cluster.check(JOIN, EVERYWHERE)
    cluster.db.run("ROLLBACK")
    assert cluster.db.value(rows) == 3900
