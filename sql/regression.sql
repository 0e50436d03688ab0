-- Least squares, its options and its errors. The fitted figures are those of R's lm on these rows.
CREATE SCHEMA regression;
SET search_path = regression, public;
SET extra_float_digits = -7;

CREATE TABLE shops (shop int PRIMARY KEY, area numeric, kind text);
INSERT INTO shops SELECT s, 50 + s * 37 % 41 + 0.25, (ARRAY['mall', 'kiosk', 'street'])[1 + s % 3] FROM generate_series(1, 12) s;
CREATE TABLE sales AS
SELECT 1 + i * 7 % 13 AS shop, i * 11 % 17 AS price, nullif(i % 5, 4) AS staff, 1 + i % 4 AS w,
       100 - 2 * (i * 11 % 17) + 3 * (i * 7 % 13) + i * i % 23 AS units
FROM generate_series(1, 200) i;
CREATE VIEW trade AS SELECT * FROM sales JOIN shops USING (shop);

SELECT * FROM fit_regression('trade', 'units', exclude => '{shop,w}');
SELECT * FROM ufl_qa.summary(ufl_qa.fit('trade', 'units', exclude => '{shop,w}')) \gx
SET client_min_messages = warning;

-- Weights, no intercept, interactions, and a number as levels.
SELECT term, estimate, std_error FROM fit_regression('trade', 'units', features => '{price,area}', weights => 'w');
SELECT r_squared, sigma, aic, bic FROM ufl_qa.summary(ufl_qa.fit('trade', 'units', features => '{price,area}', weights => 'w'));
SELECT term, estimate, std_error FROM fit_regression('trade', 'units', features => '{price,kind}', intercept => false);
SELECT r_squared, f_statistic FROM ufl_qa.summary(ufl_qa.fit('trade', 'units', features => '{price,kind}', intercept => false));
SELECT term, estimate FROM fit_regression('trade', 'units', features => '{price,kind,area}', interactions => '{kind:price, price : area}');
SELECT term, estimate FROM fit_regression('trade', 'units', features => '{kind}', interactions => '{kind:price}');
SELECT term, estimate FROM fit_regression('trade', 'units', features => '{kind,w}', categorical => '{w}', interactions => '{kind:w}');

-- A source is a SELECT or what follows FROM, as people type them. Names may be in another case.
CREATE TABLE cluster AS TABLE sales;
SELECT source, estimate
FROM unnest(ARRAY['sales', 'cluster', ' regression.sales s ', 'TABLE sales;', '(SELECT * FROM sales) s -- a comment',
                  '(SELECT * FROM sales) ORDER BY 1', 'sales WHERE true', 'WITH s AS (TABLE sales) TABLE s']) source,
     fit_regression(source, 'UNITS', features => '{Price}')
WHERE term = 'price';

-- Constant and collinear terms keep their rows, also where only rounding tells them apart.
SELECT term, estimate, note FROM fit_regression($$
  SELECT units, price, 7 AS seven, 'all' AS one_level, price * 0.1::float8 + 32 AS double_copy,
         (price / 3.0)::float4 AS single_copy, price / 7.0 AS decimal_copy, area FROM trade$$, 'units');
SELECT term, estimate, std_error, note FROM fit_regression('(VALUES (1, 1, 5), (3, 2, 4)) v(y, a, b)', 'y');

-- Each type's unit, from the slope of a perfect fit. Offsets of 1e18 and microseconds cost nothing.
CREATE DOMAIN small AS int2;
CREATE TABLE typed AS
SELECT i::float8 AS y, i::small, 4000000000000000000 + i AS big, i::float4 AS single, 1e20 + i / 1000.0 AS decimal,
       (i * 0.5)::money AS money, date '2024-02-20' + i AS day, time '00:00' + i * interval '1 minute' AS time,
       timestamp '2200-01-01' + i * interval '1 microsecond' AS stamp, timestamptz '1970-01-01 UTC' + i * interval '1 hour' AS zoned,
       i * interval '1 year 1 day' AS span, i > 10 AS late
FROM generate_series(1, 20) i;
SELECT name, max(estimate) FILTER (WHERE term = name) AS slope, round(max(estimate) FILTER (WHERE term <> name)::numeric, 6)::float8 AS intercept
FROM unnest('{i,big,single,decimal,money,day,time,stamp,zoned,span,late}'::text[]) WITH ORDINALITY n(name, position),
     fit_regression('typed', 'y', features => ARRAY[name])
GROUP BY name, position ORDER BY position;

-- Levels follow their column's order and equality, and read the same in every session.
CREATE TYPE size AS ENUM ('small', 'medium', 'large');
SET timezone = 'Asia/Tokyo';
SELECT term FROM fit_regression($$
  SELECT i % 11 AS y, (enum_range(NULL::size))[1 + i % 3] AS size, (ARRAY[10, 9, 9.0, 'NaN'])[1 + i % 4] AS n,
         timestamptz '2024-01-01 UTC' + i % 2 * interval '1 day' AS day, (ARRAY['a', 'a ', 'b'])[1 + i / 7 % 3]::char(4) AS padded
  FROM generate_series(1, 100) i$$, 'y', categorical => '{n,day}');
RESET timezone;

-- Each error names its cause, and leaves the session as it was.
CREATE FUNCTION outcome(arguments text, OUT state text, OUT message text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('SELECT fit_regression(%s)', arguments);
EXCEPTION WHEN OTHERS THEN
  state := SQLSTATE;
  message := SQLERRM;
END $$;
CREATE FUNCTION sneak() RETURNS int LANGUAGE sql AS 'DELETE FROM regression.sales; SELECT 1';
SELECT (outcome(arguments)).* FROM unnest(ARRAY[
  $$NULL, 'units'$$, $$'sales', NULL$$, $$'', 'units'$$, $$'nowhere', 'units'$$, $$'SELECT * FORM sales', 'units'$$,
  $$'sales JOIN shops USING shop', 'units'$$, $$'SELECT $1 AS units', 'units'$$,
  $$'sales', 'unit'$$, $$'sales', 'units', exclude => '{nothing}'$$, $$'sales', 'units', features => '{price,NULL}'$$,
  $$'sales', 'units', features => '{units}'$$, $$'sales, shops', 'units'$$, $$'trade', 'kind'$$,
  $$'sales', 'units', interactions => '{price}'$$, $$'trade', 'units', weights => 'kind'$$,
  $$'SELECT units, ARRAY[1] AS list FROM sales', 'units'$$,
  $$'SELECT units, ARRAY[1] AS list FROM sales', 'units', categorical => '{list}'$$,
  $$'sales WHERE false', 'units'$$, $$'sales WHERE staff IS NULL', 'units'$$,
  $$'SELECT units, price - 3 AS w FROM sales', 'units', weights => 'w'$$,
  $$'SELECT units, date ''infinity'' AS never FROM sales', 'units'$$,
  $$'SELECT units, price * 1e200 AS huge FROM sales', 'units'$$,
  $$'SELECT units, ln(area - 50.25 - 33) FROM trade', 'units'$$,
  $$'SELECT i, md5(i::text) FROM generate_series(1, 5000) i', 'i'$$,
  $$'TABLE sales; TABLE shops', 'units'$$, $$'DELETE FROM sales RETURNING *', 'units'$$,
  $$'SELECT * FROM (TABLE sales FOR SHARE) s', 'units'$$, $$'sales WHERE shop = sneak()', 'units'$$]) arguments;
SELECT count(*), current_setting('transaction_read_only') AS read_only FROM sales;

DROP SCHEMA regression CASCADE;
