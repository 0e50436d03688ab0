-- The three jobs, as scripts/demo shows them. Every figure is measured as it runs.
\echo 'Making a retail database of 1,000,000 sales in a throwaway server'
CREATE EXTENSION ufl_qa;
\ir retail.sql
\ir helpers.sql
\pset pager off
\pset footer off

\echo
\echo '1. Regression over a join, without building the join'
\echo
\set view 'CREATE VIEW demand AS\n'
\set view :view '     SELECT units, price, discount, rating, staff, competitors, temperature\n'
\set view :view '     FROM sales JOIN products USING (product_id) JOIN stores USING (store_id)\n'
\set view :view '                JOIN weather USING (store_id, day);'
\set fit 'SELECT term, estimate::numeric(8, 4), std_error::numeric(8, 4)\n'
\set fit :fit '   FROM fit_regression(''demand'', ''units'');'
\echo '  ' :view
:view
\echo '  ' :fit
\echo
:fit
SELECT pg_temp.time_of(:'fit') AS fit_time,
       pg_temp.time_of('CREATE TEMP TABLE joined AS TABLE demand; DROP TABLE joined') AS join_time
\gset
\echo '   The fit took' :fit_time'. Only building the join as a table takes' :join_time'.'

\echo
\echo '2. Better plans from learned estimates'
\echo
\set rare 'FROM sales WHERE channel = ''online'' AND payment = ''cash'''
\set latest 'SELECT * ' :rare '\n   ORDER BY day DESC LIMIT 50;'
SELECT count(*) AS matches :rare \gset
\echo '  ' :latest
\echo
\echo '   Both values are common, yet only' :matches 'sales have the two together.'
SELECT pg_temp.plan_of(:'latest') AS plan, pg_temp.time_of(:'latest') AS time \gset
\echo '   PostgreSQL''s own plan takes' :time':'
\echo :plan
SELECT count(*) AS learned FROM ufl_qa.learn() \gset
SELECT pg_temp.plan_of(:'latest') AS plan, pg_temp.time_of(:'latest') AS time \gset
\echo '   After SELECT ufl_qa.learn(); it takes' :time':'
\echo :plan

\echo
\echo '3. Approximate counts from the same models'
\echo
\set express 'FROM sales\n     WHERE delivery = ''express'' AND payment = ''wallet'' AND units > 30'
\set approximate 'SELECT approx_count($$SELECT * ' :express '$$)'
\set exact 'SELECT count(*) ' :express
\echo '  ' :approximate';'
\echo
SELECT 'approx_count' AS method, (:approximate) AS rows, pg_temp.time_of(:'approximate') AS time
UNION ALL
SELECT 'count(*)', (:exact), pg_temp.time_of(:'exact');
