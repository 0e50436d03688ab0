-- :orders orders, of which a thousand customers have a sixth. Every tenth order has three lines.
CREATE UNLOGGED TABLE customers AS
SELECT i AS id, i <= 1000 AS is_trade FROM generate_series(1, 1000000) i;
CREATE UNLOGGED TABLE orders AS
SELECT i AS id, pg_temp.pick(1000000, 4) AS customer_id FROM (SELECT generate_series(1, :orders) i) g;
CREATE UNLOGGED TABLE lines AS
SELECT i / 3 * 10 AS order_id FROM (SELECT generate_series(3, :orders / 10 * 3 + 2) i) g;
