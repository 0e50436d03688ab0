-- A star: orders -> customer, product.
-- Variables: facts, customers, products, and a boolean for each kind of untidiness.
SELECT pg_temp.features('customer', 6) AS customer, pg_temp.features('product', 5) AS product,
       CASE WHEN :text_keys THEN 'text' ELSE 'int' END AS key_type,
       CASE WHEN :text_keys THEN $$'ref-' || (7919::bigint * n + 100000)$$ ELSE 'n' END AS key_of_n,
       CASE WHEN :numeric THEN 'numeric(12, 2)' ELSE 'float8' END AS amount_type \gset

CREATE FUNCTION pg_temp.key(n int) RETURNS :key_type RETURN :key_of_n;
CREATE FUNCTION pg_temp.sometimes_null(value float8) RETURNS float8
RETURN CASE WHEN :nulls AND random() < 0.03 THEN NULL ELSE value END;

CREATE TABLE customer AS
SELECT pg_temp.key(n) AS customer_id, 'region ' || pg_temp.pick(12) AS region, :customer
FROM generate_series(1, :customers) n;
CREATE TABLE product AS
SELECT pg_temp.key(n) AS product_id, 'line ' || pg_temp.pick(8) AS line, :product
FROM generate_series(1, :products) n;
\if :nulls
  UPDATE customer SET customer_1 = pg_temp.sometimes_null(customer_1);
\endif

CREATE TABLE orders AS
SELECT pg_temp.key(customer) AS customer_id, pg_temp.key(product) AS product_id,
       (ARRAY['app', 'phone', 'shop', 'web'])[channel] AS channel, quantity,
       pg_temp.sometimes_null(discount):::amount_type AS discount,
       pg_temp.sometimes_null(20 + 7 * quantity - discount + 2 * channel + 30 * random()):::amount_type
         AS revenue
FROM (SELECT CASE WHEN :shuffled THEN pg_temp.pick(:customers)
                  ELSE 1 + (n * :customers / :facts)::int END AS customer,
             pg_temp.pick(:products, 1.5) AS product, pg_temp.pick(4) AS channel,
             pg_temp.pick(10) AS quantity, 15 * random() AS discount
      FROM (SELECT generate_series(0, :facts::bigint - 1)) numbers(n)) drawn;

ALTER TABLE customer ADD PRIMARY KEY (customer_id);
ALTER TABLE product ADD PRIMARY KEY (product_id);
VACUUM ANALYZE;

-- A row or two of nearly every page changes, so that page loses its all-visible mark.
\if :updated
  UPDATE orders SET revenue = revenue + 1 WHERE random() < 0.03;
\endif
