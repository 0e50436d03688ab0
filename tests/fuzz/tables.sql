-- Small learned tables of many types, which join, for SQLsmith to query as their owner.
CREATE EXTENSION ufl_qa;
CREATE ROLE smith LOGIN;
GRANT CREATE ON SCHEMA public TO smith;
-- These have few rows or none, and would take a third of the queries.
REVOKE SELECT ON ALL TABLES IN SCHEMA ufl_qa FROM PUBLIC;
SET ROLE smith;

CREATE TYPE mood AS ENUM ('low', 'even', 'high');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);

CREATE TABLE shops (id int PRIMARY KEY, name text, code char(3), opened date, place point, net inet,
                    floors positive, mood mood);
INSERT INTO shops
SELECT i, 'shop ' || i, chr(65 + i % 5), date '2020-01-01' + i * i, point(i, -i),
       ('10.0.0.' || i)::inet, 1 + i % 3, (enum_range(NULL::mood))[1 + i % 4]
FROM generate_series(1, 20) i;

CREATE TABLE items (id bigint PRIMARY KEY, gone int, price numeric, weight real, tags int[],
                    words text[], about jsonb, sizes int4range, token uuid, photo bytea);
INSERT INTO items
SELECT i, 0, CASE WHEN i = 7 THEN 'NaN' ELSE i * 1.25 END, nullif(i % 9, 0), ARRAY[i % 3, i % 7],
       ARRAY['w' || i % 4, NULL], jsonb_build_object('a', i % 5), int4range(i, i + i % 4),
       md5(i::text)::uuid, int4send(i)
FROM generate_series(1, 60) i;
ALTER TABLE items DROP gone;

CREATE TABLE sales (id int, shop_id int REFERENCES shops, item_id bigint REFERENCES items,
                    units smallint, paid money, ratio float8, sold timestamptz, took interval,
                    returned boolean, note varchar(20));
INSERT INTO sales
SELECT i, nullif(i * i % 21, 0), 1 + i % 60, i % 60 / 6, i % 13, sin(i),
       timestamptz '2024-01-01' + i * interval '7 hours', i % 50 * interval '1 minute',
       nullif(i % 5, 1) = 0, 'note ' || i % 11
FROM generate_series(1, 1500) i;
CREATE INDEX ON sales (shop_id, units);
CREATE INDEX ON sales (item_id) WHERE returned;
CREATE INDEX ON sales (lower(note));

CREATE TABLE visits (shop_id int, hour int, guests int, day timestamp) PARTITION BY RANGE (hour);
CREATE TABLE early PARTITION OF visits FOR VALUES FROM (0) TO (12);
CREATE TABLE late (day timestamp, guests int, hour int, shop_id int);
ALTER TABLE visits ATTACH PARTITION late DEFAULT;
INSERT INTO visits
SELECT 1 + i % 20, i % 24, i % 24 * 2 + i % 3, timestamp '2024-01-01' + i * interval '1 hour'
FROM generate_series(1, 400) i;

CREATE TABLE guarded AS SELECT id, shop_id, units FROM sales WHERE id <= 200;
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY few ON guarded USING (units < 5);

CREATE VIEW receipts AS
  SELECT s.id, units, ratio, price, name, floors
  FROM sales s JOIN items i ON i.id = item_id LEFT JOIN shops ON shops.id = shop_id WHERE units < 8;
CREATE VIEW busy WITH (security_barrier) AS SELECT * FROM visits WHERE guests > 9;

-- Pages with dead and redirected rows.
UPDATE sales SET paid = paid * 2 WHERE id % 9 = 0;
DELETE FROM sales WHERE id % 50 = 0;

ANALYZE shops, items, sales, visits, guarded;
SELECT FROM ufl_qa.learn();
