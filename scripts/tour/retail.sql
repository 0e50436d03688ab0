-- A year of sales in a small chain of stores. The seed makes it the same on every run.
SELECT setseed(0.25) AS seeded \gset

CREATE TABLE stores (store_id int PRIMARY KEY, staff int, competitors int);
INSERT INTO stores
SELECT id, 3 + floor(18 * random()), floor(6 * random()) FROM generate_series(1, 100) id;

CREATE TABLE products (product_id int PRIMARY KEY, price float8, rating float8);
INSERT INTO products
SELECT id, ceil(40 * random()) - 0.01, round(10 + 40 * random()) / 10
FROM generate_series(1, 2000) id;

CREATE TABLE weather (store_id int, day date, temperature float8, PRIMARY KEY (store_id, day));
INSERT INTO weather
SELECT store_id, date '2025-01-01' + n, round(8 - 12 * cosd(n) + 8 * random())
FROM stores, generate_series(0, 364) n;

-- The channel all but decides the payment and the delivery, which PostgreSQL's statistics can't
-- see. Online orders could be paid in cash only in the first week, and few were.
CREATE TABLE sales AS
WITH drawn AS MATERIALIZED (
  SELECT sale_id, date '2025-01-01' + (sale_id - 1) / 2740 AS day,
         1 + floor(100 * random())::int AS store_id, 1 + floor(2000 * random())::int AS product_id,
         random() < 0.4 AS online, random() AS habit, 5 * floor(7 * random())::int AS discount,
         8 * (random() - random()) AS noise
  FROM generate_series(1, 1000000) sale_id)
SELECT sale_id, day, store_id, product_id,
       CASE WHEN online THEN 'online' ELSE 'store' END AS channel,
       CASE WHEN NOT online AND habit < 0.5 THEN 'cash'
            WHEN online AND habit < 0.01 AND day < '2025-01-08' THEN 'cash'
            WHEN online AND habit > 0.7 THEN 'wallet'
            ELSE 'card' END AS payment,
       CASE WHEN NOT online THEN 'none' WHEN habit > 0.8 THEN 'express' ELSE 'post' END AS delivery,
       discount,
       round(30 - 0.5 * price + 0.3 * discount + 2 * rating + 0.4 * staff - competitors
             + 0.1 * temperature + noise)::int AS units
FROM drawn JOIN stores USING (store_id) JOIN products USING (product_id)
  JOIN weather USING (store_id, day)
ORDER BY sale_id;

CREATE INDEX sales_by_day ON sales (day);
CREATE INDEX sales_by_channel_and_payment ON sales (channel, payment);
VACUUM ANALYZE stores, products, weather, sales;
