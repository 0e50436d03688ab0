-- The members, the itemsets, and what tuning refuses.
CREATE SCHEMA stack;
SET search_path = stack, public;

CREATE TABLE visits AS
SELECT ARRAY['home', CASE WHEN i % 4 = 0 THEN 'it''s' ELSE 'news' END] AS pages,
       i % 4 = 0 AS mobile, nullif(i % 5, 0) AS day
FROM generate_series(1, 1000) i;
SELECT state FROM ufl_qa.learn('visits', min_support => 250);
SELECT * FROM ufl_qa.itemsets('visits') ORDER BY count DESC, items;
SELECT member, abs(estimate - 750) < 30 AS close, weight
FROM ufl_qa.estimates($$SELECT * FROM visits WHERE $1 = ANY (pages) AND NOT mobile$$, '{news}');

SELECT * FROM ufl_qa.estimates('SELECT * FROM visits WHERE day % 2 = 0') WHERE member = 'stack';
SELECT * FROM ufl_qa.estimates('visits a, visits b') WHERE member = 'stack';

SELECT * FROM ufl_qa.tune('{"visits WHERE mobile AND day = 1", "visits WHERE mobile"}');
SELECT * FROM ufl_qa.tune('{"visits WHERE mobile AND day = 1"}', loss => 'squared');
SELECT * FROM ufl_qa.workloads('visits');

CREATE TABLE nothing (day integer);
SELECT ufl_qa.learn('visits', min_support => 0);
SELECT ufl_qa.itemsets('nothing');
SELECT ufl_qa.tune(NULL);
SELECT ufl_qa.tune('{"DELETE FROM visits"}');
SELECT ufl_qa.tune('{visits}', loss => 'cubed');
SELECT ufl_qa.tune('{visits}', workload => repeat('w', 64));
SELECT ufl_qa.tune('{"visits WHERE mobile AND day = 1"}', future => 'nothing');
SELECT ufl_qa.forget_workload('visits', 'other');
BEGIN READ ONLY;
SELECT ufl_qa.tune('{visits}');
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA stack CASCADE;
