-- A snowflake: sales -> item, weather, and store -> district. Variables: facts, stores, items, days.
SELECT pg_temp.features('district', 14) AS district, pg_temp.features('store', 12) AS store,
       pg_temp.features('item', 5) AS item, pg_temp.features('weather', 7) AS weather \gset

CREATE TABLE district AS
SELECT district_id, :district FROM generate_series(1, :stores * 3 / 4) district_id;
CREATE TABLE store AS
SELECT store_id, pg_temp.pick(:stores * 3 / 4) AS district_id, :store
FROM generate_series(1, :stores) store_id;
CREATE TABLE item AS SELECT item_id, :item FROM generate_series(1, :items) item_id;
CREATE TABLE weather AS
SELECT store_id, day, :weather FROM generate_series(1, :stores) store_id, generate_series(1, :days) day;

-- The label's parts are looked up in arrays, which is quicker than a join and keeps the days in order.
CREATE TABLE sales AS
WITH effect AS MATERIALIZED (
  SELECT ARRAY(SELECT 3 * item_1 - item_4 FROM item ORDER BY item_id) AS of_item,
         ARRAY(SELECT store_2 + 0.5 * district_3 FROM store JOIN district USING (district_id)
               ORDER BY store_id) AS of_store,
         ARRAY(SELECT 2 * weather_1 FROM weather ORDER BY store_id, day) AS of_weather)
SELECT store_id, day, item_id,
       (SELECT of_item FROM effect)[item_id] + (SELECT of_store FROM effect)[store_id]
       + (SELECT of_weather FROM effect)[(store_id - 1) * :days + day] + 12 * random() AS units
FROM (SELECT pg_temp.pick(:stores) AS store_id, 1 + (n * :days / :facts)::int AS day,
             pg_temp.pick(:items, 1.8) AS item_id
      FROM (SELECT generate_series(0, :facts::bigint - 1)) numbers(n)) keys;

ALTER TABLE district ADD PRIMARY KEY (district_id);
ALTER TABLE store ADD PRIMARY KEY (store_id);
ALTER TABLE item ADD PRIMARY KEY (item_id);
ALTER TABLE weather ADD PRIMARY KEY (store_id, day);
VACUUM ANALYZE;
