-- What is factorized, what PostgreSQL runs flat, and the factorized view.
CREATE SCHEMA explain_join;
SET search_path = explain_join, public;

CREATE TABLE regions AS SELECT i AS region, i * 10 AS wealth FROM generate_series(1, 3) i;
CREATE TABLE stores AS SELECT i AS id, i % 3 + 1 AS region, i * i AS area, 'n' || i % 2 AS kind FROM generate_series(1, 6) i;
CREATE TABLE items AS SELECT i::bigint AS item, i % 3 + 1 AS origin, i * 1.5 AS price FROM generate_series(1, 10) i;
CREATE TABLE weather AS SELECT s AS store, d AS day, s + d AS temp FROM generate_series(1, 5) s, generate_series(0, 3) d;
CREATE TABLE sales AS SELECT i % 5 + 1 AS store, i % 4 AS day, i % 12 AS item, i % 7 AS units FROM generate_series(1, 600) i;
CREATE TABLE parted (LIKE sales) PARTITION BY LIST (day);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES IN (0);
CREATE TABLE parted_1 PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE sales;
CREATE TABLE more_items () INHERITS (items);
INSERT INTO more_items VALUES (11, 1, 2);
CREATE VIEW located AS SELECT id, area, wealth FROM stores JOIN regions USING (region);
ANALYZE regions, stores, items, more_items, weather, sales, parted;

SELECT * FROM ufl_qa.explain_join($$
  SELECT units, temp, area, wealth, price FROM sales JOIN weather USING (store, day)
  JOIN located ON id = store LEFT JOIN items USING (item)$$);

-- Each line is a join tree, and the rows of its join. `agrees` compares those with count(*).
CREATE FUNCTION shape(source text, OUT inputs text, OUT flat text, OUT agrees boolean) LANGUAGE plpgsql AS $$
DECLARE counted bigint;
BEGIN
  EXECUTE format('SELECT count(*) FROM (%s) s', source) INTO counted;
  SELECT string_agg(concat(join_type || ' ', '[', input, ']'), ' ' ORDER BY ordinality), string_agg(note, '; '), max(join_rows) = counted
  INTO inputs, flat, agrees FROM ufl_qa.explain_join(source) WITH ORDINALITY;
END $$;

SELECT name, shape.* FROM (VALUES
  ('many-to-many', 'SELECT units, temp FROM sales JOIN weather USING (store)'),
  ('self-join', 'SELECT a.units, b.day FROM sales a JOIN sales b USING (item)'),
  ('cross product', 'SELECT units, wealth FROM sales, regions'),
  ('text key', 'SELECT a.area, b.id FROM stores a JOIN stores b USING (kind)'),
  ('computed keys', 'SELECT units, area FROM sales JOIN stores ON ARRAY[store + 1] = ARRAY[id]'),
  ('left joins', 'SELECT units, coalesce(price, 0), wealth FROM sales LEFT JOIN items ON items.item = sales.item AND price > 3
                  LEFT JOIN regions ON region = origin WHERE coalesce(wealth, 0) < 30'),
  ('right join', 'SELECT units, price FROM items RIGHT JOIN sales USING (item)'),
  ('semi joins', 'SELECT units FROM sales s WHERE item IN (SELECT item FROM items) AND EXISTS (SELECT FROM stores WHERE id = store AND area > 1)'),
  ('anti join', 'SELECT units FROM sales s WHERE NOT EXISTS (SELECT FROM items i WHERE i.item = s.item)'),
  ('CTE', 'WITH big AS (SELECT * FROM located WHERE area > 4) SELECT units, wealth FROM sales JOIN big ON id = store'),
  ('partitions', 'SELECT units, area FROM parted JOIN stores ON id = store'),
  ('filters, expressions', 'SELECT sqrt(units), ln(area) FROM sales JOIN stores ON id = store WHERE day > 0 AND area > 1'),
  ('aggregate', 'SELECT units, mean FROM sales JOIN (SELECT store, avg(temp) AS mean FROM weather GROUP BY 1) climate USING (store)')
) factorized (name, source), shape(source);

SELECT name, shape.* FROM (VALUES
  ('cycle', 'SELECT units, temp, wealth FROM sales s JOIN stores ON id = store JOIN items i ON i.item = s.item AND origin = region
             JOIN weather USING (store, day) JOIN regions USING (region)'),
  ('inequality', 'SELECT units, price FROM sales JOIN items USING (item) JOIN stores ON id = store JOIN regions ON wealth > area'),
  ('expression', 'SELECT units, area / wealth, price FROM sales JOIN items USING (item) JOIN located ON id = store'),
  ('full join', 'SELECT units, temp FROM sales JOIN (stores FULL JOIN regions USING (region)) ON id = store JOIN weather USING (store, day)'),
  ('lateral', 'SELECT units, top FROM sales JOIN stores ON id = store, LATERAL (SELECT max(temp) AS top FROM weather WHERE store = id) hot'),
  ('padded join', 'SELECT units, wealth, price FROM sales LEFT JOIN located ON id = store JOIN items USING (item)'),
  ('aggregated join', 'SELECT units, total FROM sales JOIN (SELECT id, sum(wealth) AS total FROM located GROUP BY 1) totals ON id = store'),
  ('limit', 'SELECT units, area FROM sales JOIN stores ON id = store LIMIT 7'),
  -- The engine once took origin = region for a key of the left join, and padded where it failed.
  ('equated padding', 'SELECT wealth FROM stores s LEFT JOIN items i ON item = id + 1 JOIN regions r ON r.region = s.region AND r.region = origin')
) partly_flat (name, source), shape(source);

-- The options of a fit can change the split.
SELECT input, note FROM ufl_qa.explain_join('SELECT units, area, area / wealth AS ratio FROM sales JOIN located ON id = store', exclude => '{ratio}');
SELECT input, note FROM ufl_qa.explain_join('SELECT units, area, wealth FROM sales JOIN located ON id = store', interactions => '{area:wealth}');

-- The view of the paper's first figure: the sales of product 2 are stored once, and used twice.
CREATE TABLE branch (location text, product int, inventory int);
CREATE TABLE competition (location text, competitor numeric);
CREATE TABLE sold (product int, sale float8);
INSERT INTO branch VALUES ('a', 1, 1), ('a', 1, 2), ('a', 2, 3), ('b', 2, 4), ('b', 3, 5), ('c', 1, 6), ('a', 4, 7);
INSERT INTO competition VALUES ('a', 0.5), ('a', 1.5), ('b', 2.5), ('b', NULL);
INSERT INTO sold VALUES (1, 10), (1, 20), (2, 30), (2, 40), (3, 50), (5, 'Infinity');
ANALYZE branch, competition, sold;
CREATE VIEW figure AS SELECT * FROM branch NATURAL JOIN competition NATURAL JOIN sold;
SELECT count(*), sum(product) AS product, sum(inventory) AS inventory, sum(competitor) AS competitor, sum(sale) AS sale FROM figure;
SELECT * FROM ufl_qa.factorized_view('figure');
SELECT * FROM ufl_qa.factorized_view('figure', '{3}');
SELECT * FROM ufl_qa.factorized_view('figure', '{3,5}');
SELECT * FROM ufl_qa.factorized_view('figure', '{3,5,1}');
SELECT * FROM ufl_qa.factorized_view('SELECT * FROM figure WHERE sale < 0');
SELECT * FROM ufl_qa.factorized_view('SELECT 1 / (inventory - 6) AS q, now() > ''2000-01-01'' AS late, point(1, 2) FROM figure', '{1,1,1}');
SELECT place, children, terms FROM ufl_qa.factorized_view('figure', skip => 1, take => 2);
SELECT place, terms FROM (VALUES ('{1}'), ('{1,1}'), ('{1,2}'), ('{3,3}'), ('{3,5}')) paths (path),
  ufl_qa.factorized_view('figure', path::int[], take => 0);
SELECT terms FROM ufl_qa.factorized_view('SELECT sale::numeric FROM sold WHERE sale = 50', '{1,1}');
SELECT * FROM ufl_qa.factorized_view('figure', skip => -1);
SELECT input, parent, string_agg(split_part(subquery, ' ', 1), ' ' ORDER BY step) AS steps
FROM ufl_qa.cofactor_steps('figure') GROUP BY 1, 2 ORDER BY 1;
SELECT strpos(ufl_qa.cofactor_sql('figure'), string_agg(subquery, E',\n' ORDER BY step)) AS steps_begin_at
FROM ufl_qa.cofactor_steps('figure');
SELECT * FROM ufl_qa.source_columns('SELECT sale, location, now() AS at, point(1, 2) FROM sold NATURAL JOIN branch ORDER BY inventory');
SELECT to_json(ufl_qa.source_query(source))
FROM unnest(ARRAY['sold NATURAL JOIN branch', ';TABLE figure; -- all', 'sold;', 'SELECT 1 -- one']) source;
SELECT ufl_qa.source_query('TABLE sold; DROP TABLE sold');
SELECT * FROM ufl_qa.factorized_view('figure', '{9}');
SELECT * FROM ufl_qa.factorized_view('figure', '{NULL}');
SELECT * FROM ufl_qa.factorized_view('figure', NULL);

-- Nobody learns of rows that are hidden from them.
CREATE ROLE regress_explainer;
GRANT USAGE ON SCHEMA explain_join TO regress_explainer;
CREATE VIEW some_stores WITH (security_barrier) AS SELECT * FROM stores WHERE id < 3;
ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
CREATE POLICY first_day ON sales USING (day = 0);
GRANT SELECT ON sales, some_stores TO regress_explainer;
SET ROLE regress_explainer;
SELECT input, rows_in, rows_joined, join_rows FROM ufl_qa.explain_join('sales JOIN some_stores ON id = store');
SELECT rows FROM ufl_qa.factorized_view('sales') LIMIT 1;
\set VERBOSITY sqlstate
SELECT ufl_qa.explain_join('stores');
SELECT ufl_qa.factorized_view('stores');
SELECT ufl_qa.cofactor_sql('stores');
SELECT ufl_qa.cofactor_steps('stores');
SELECT ufl_qa.source_columns('stores');
\set VERBOSITY default
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA explain_join CASCADE;
DROP ROLE regress_explainer;
