-- A star of :facts sales. A few customers and products have most of them, customers buy in their
-- own region, products have seasons, and returns and reviews crowd on some of each.
\set customers (:facts / 20)
\set products (:facts / 100)

CREATE TABLE days (id int PRIMARY KEY, month int, is_holiday boolean, grade int);
INSERT INTO days SELECT i, i % 360 / 30, i % 60 = 0, pg_temp.pick(10) FROM generate_series(0, 719) i;

CREATE TABLE stores (id int PRIMARY KEY, region int, format text, grade int);
INSERT INTO stores
SELECT i, i % 20, CASE WHEN i < 20 THEN 'flagship' WHEN i >= 360 THEN 'kiosk' ELSE 'plain' END,
       pg_temp.pick(10)
FROM generate_series(0, 399) i;

CREATE TABLE customers (id int PRIMARY KEY, region int, segment text, grade int);
INSERT INTO customers
SELECT i, pg_temp.pick(20) - 1,
       CASE WHEN i <= :customers / 1000 THEN 'trade' WHEN i > :customers * 0.7 THEN 'dormant'
            ELSE 'private' END,
       pg_temp.pick(10)
FROM generate_series(1, :customers) i;

CREATE TABLE products (id int PRIMARY KEY, season int, line text, grade int);
INSERT INTO products
SELECT i, pg_temp.pick(12) - 1,
       CASE WHEN i <= :products / 500 THEN 'staple' WHEN i > :products * 0.8 THEN 'niche'
            ELSE 'plain' END,
       pg_temp.pick(10)
FROM generate_series(1, :products) i;

CREATE TABLE sales (id int PRIMARY KEY, customer_id int, product_id int, store_id int, day_id int,
                    units int);
INSERT INTO sales
SELECT i, c.id, p.id,
       CASE WHEN random() < 0.9 THEN c.region ELSE pg_temp.pick(20) - 1 END
         + 20 * (pg_temp.pick(20, 3) - 1),
       CASE WHEN random() < 0.7 THEN p.season ELSE pg_temp.pick(12) - 1 END * 30
         + pg_temp.pick(30) - 1 + 360 * (i % 2),
       CASE WHEN c.segment = 'trade' THEN 20 + pg_temp.pick(80) ELSE pg_temp.pick(20, 2) END
FROM (SELECT i, pg_temp.pick((:customers * 0.71)::int, 4) AS customer,
             CASE WHEN random() < 0.01 THEN pg_temp.pick(:products)
                  ELSE pg_temp.pick((:products * 0.8)::int, 4) END AS product
      FROM generate_series(1, :facts) i) drawn
  JOIN customers c ON c.id = customer JOIN products p ON p.id = product
ORDER BY i;

CREATE TABLE returns (sale_id int PRIMARY KEY, reason int);
INSERT INTO returns
SELECT id, pg_temp.pick(8) FROM sales WHERE random() < CASE WHEN units > 20 THEN 0.5 ELSE 0.01 END;

CREATE TABLE reviews (id int PRIMARY KEY, product_id int, customer_id int, stars int);
INSERT INTO reviews
SELECT i, pg_temp.pick(:products, 1.5), pg_temp.pick(:customers, 1.5), pg_temp.pick(5)
FROM generate_series(1, :facts / 20) i;

CREATE INDEX ON sales (customer_id);
CREATE INDEX ON sales (product_id);
CREATE INDEX ON sales (store_id);
CREATE INDEX ON sales (day_id);
CREATE INDEX ON reviews (product_id);
CREATE INDEX ON reviews (customer_id);
VACUUM ANALYZE;

-- query: SELECT * FROM sales s JOIN customers c ON c.id = s.customer_id JOIN returns r ON r.sale_id = s.id WHERE c.segment = 'trade'
-- query: SELECT * FROM sales s JOIN customers c ON c.id = s.customer_id JOIN products p ON p.id = s.product_id WHERE c.segment = 'dormant' AND p.grade < 8
-- query: SELECT * FROM sales s JOIN products p ON p.id = s.product_id JOIN stores t ON t.id = s.store_id WHERE p.line = 'niche' AND t.format = 'flagship'
-- query: SELECT * FROM sales s JOIN products p ON p.id = s.product_id JOIN customers c ON c.id = s.customer_id JOIN returns r ON r.sale_id = s.id WHERE p.line = 'staple' AND c.segment = 'trade'
-- query: SELECT * FROM sales s JOIN customers c ON c.id = s.customer_id JOIN stores t ON t.id = s.store_id JOIN products p ON p.id = s.product_id WHERE c.region = 3 AND t.region = 3 AND p.grade < 5
-- query: SELECT * FROM sales s JOIN customers c ON c.id = s.customer_id JOIN stores t ON t.id = s.store_id JOIN returns r ON r.sale_id = s.id WHERE c.region = 3 AND t.region = 11
-- query: SELECT * FROM sales s JOIN products p ON p.id = s.product_id JOIN days d ON d.id = s.day_id JOIN customers c ON c.id = s.customer_id WHERE p.season = 6 AND d.month = 6 AND c.grade < 4
-- query: SELECT * FROM sales s JOIN products p ON p.id = s.product_id JOIN days d ON d.id = s.day_id JOIN stores t ON t.id = s.store_id JOIN customers c ON c.id = s.customer_id WHERE p.line = 'staple' AND d.is_holiday AND t.format = 'flagship' AND c.segment = 'private'
-- query: SELECT * FROM sales s JOIN customers c ON c.id = s.customer_id JOIN reviews v ON v.customer_id = c.id JOIN stores t ON t.id = s.store_id WHERE v.stars = 1 AND t.format = 'kiosk' AND c.grade > 2
-- query: SELECT * FROM sales s JOIN products p ON p.id = s.product_id JOIN reviews v ON v.product_id = p.id JOIN customers c ON c.id = s.customer_id WHERE p.line = 'niche' AND c.segment = 'private'
-- query: SELECT * FROM sales s JOIN customers c ON c.id = s.customer_id JOIN products p ON p.id = s.product_id WHERE c.segment = 'trade' AND NOT EXISTS (SELECT 1 FROM returns r WHERE r.sale_id = s.id)
-- query: SELECT * FROM customers c JOIN reviews v ON v.customer_id = c.id WHERE c.segment = 'dormant' AND EXISTS (SELECT 1 FROM sales s WHERE s.customer_id = c.id AND s.units > 5)
-- query: SELECT * FROM sales s JOIN products p ON p.id = s.product_id LEFT JOIN returns r ON r.sale_id = s.id JOIN days d ON d.id = s.day_id WHERE p.line = 'staple' AND d.month < 3
-- query: SELECT * FROM sales s JOIN customers c ON c.id = s.customer_id JOIN days d ON d.id = s.day_id JOIN returns r ON r.sale_id = s.id WHERE s.units > 20 AND c.segment = 'private' AND d.grade < 9
