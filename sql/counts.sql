-- approx_count: what a model answers, and what is counted.
CREATE SCHEMA counts;
SET search_path = counts, public;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE t WITH (autovacuum_enabled = off) AS
SELECT i AS id, i % 10 AS a, i % 10 AS b, nullif(i % 4, 0) AS holey FROM generate_series(1, 50000) i;
CREATE INDEX ON t (id);
CREATE VIEW low AS SELECT id, a + 0 AS computed, b AS renamed FROM t WHERE a < 5;
VACUUM ANALYZE t;
SELECT * FROM ufl_qa.count_detail('SELECT * FROM t WHERE a = 3 AND b = 3');
SELECT state FROM ufl_qa.learn('t');

SELECT query, estimate, method FROM unnest(ARRAY[
  't', 'counts.t', 'low', 'TABLE t',
  'SELECT * FROM t WHERE a = 3 AND b = 3 ORDER BY id; -- the end',
  'SELECT * FROM t WHERE a = 3 OR holey IS NULL',
  'SELECT * FROM low WHERE renamed > 2',
  'SELECT * FROM (TABLE t UNION ALL TABLE t) s WHERE a = 3',
  'SELECT count(*) FROM t WHERE a = 3',
  'SELECT count(*)::integer AS n FROM t WHERE a = 3 ORDER BY n LIMIT 1',
  'SELECT count(holey) FROM t', 'SELECT count(1) FILTER (WHERE a = 3) FROM t',
  'SELECT count(*) FROM (SELECT id FROM t WHERE a = 3) s',
  'SELECT count(DISTINCT a) FROM t', 'SELECT count(*) FROM t GROUP BY a',
  'SELECT count(*) FROM t HAVING min(a) > 0', 'SELECT count(*) FROM t LIMIT 0',
  'SELECT count(*), 1 FROM t', 'SELECT max(a) FROM t', 'SELECT count(*) OVER () FROM t',
  'SELECT DISTINCT ON (a) * FROM t ORDER BY a, id', 'SELECT * FROM t ORDER BY b LIMIT 25 OFFSET 49990',
  'SELECT * FROM t ORDER BY a FETCH FIRST 1 ROW WITH TIES',
  'SELECT generate_series(1, 2) FROM t', 'SELECT a FROM t UNION SELECT 10 ORDER BY 1',
  'WITH c AS MATERIALIZED (SELECT * FROM t WHERE a = 3) TABLE c',
  'SELECT * FROM t WHERE a = 3 AND b = 4', 'SELECT * FROM t WHERE a = 3 AND current_user = ''''',
  'SELECT * FROM t WHERE a = b', 'SELECT * FROM low WHERE computed = 3', 'SELECT * FROM t WHERE id < 30',
  'SELECT * FROM t WHERE a = (SELECT 3)', 'SELECT * FROM t TABLESAMPLE SYSTEM (0)',
  't JOIN t u USING (id)', 'SELECT * FROM t WHERE NOT EXISTS (SELECT FROM low WHERE low.id = t.id)',
  'SELECT 1', 'VALUES (1), (2)'
]) query, ufl_qa.count_detail(query);

SELECT approx_count('SELECT * FROM t WHERE a = $1 AND b = ANY ($2)', ARRAY['3', '{3,4}']) AS bound,
       approx_count('SELECT * FROM t WHERE a = $1', ARRAY[NULL]) AS null_parameter,
       approx_count('SELECT * FROM t WHERE a::text = $1', ARRAY[$$3' OR true --$$]) AS stays_text;

-- A model that holds part of the table answers as long as its interval meets max_error.
SELECT state FROM ufl_qa.learn('t', sample_fraction => 0.2);
SELECT max_error, method, exact, 10000 BETWEEN low AND high AS holds_truth,
       abs(estimate - 10000) <= 10000 * coalesce(max_error, 0.1) AS close_enough
FROM unnest('{NULL,0.2,0.01,0}'::float8[]) max_error,
     ufl_qa.count_detail('SELECT * FROM t WHERE a < 2 AND b < 5', max_error => max_error);

-- Out of time, the best estimate so far returns.
SELECT * FROM ufl_qa.count_detail('t JOIN t u ON t.a < u.b', time_limit => '20 ms');
SELECT * FROM ufl_qa.count_detail('t', max_error => 0, time_limit => '1 hour');

-- A table that has changed is counted.
CREATE VIEW threes AS
  SELECT estimate, method FROM ufl_qa.count_detail('SELECT * FROM t WHERE a = 3');
BEGIN; DELETE FROM t WHERE a = 3 AND id < 10000; TABLE threes; ROLLBACK;
VACUUM ANALYZE t;
TABLE threes;
BEGIN; UPDATE t SET a = 3 WHERE id <= 1000; TABLE threes; ROLLBACK;
VACUUM ANALYZE t;
BEGIN; INSERT INTO t SELECT 0, 3 FROM generate_series(1, 2000); TABLE threes; ROLLBACK;
VACUUM ANALYZE t;
BEGIN; TRUNCATE t; INSERT INTO t SELECT 0, 3 FROM generate_series(1, 50000); TABLE threes; ROLLBACK;
VACUUM ANALYZE t;
DROP VIEW low;
BEGIN; ALTER TABLE t ALTER a TYPE bigint USING 3; TABLE threes; ROLLBACK;
-- A few changed rows only widen the interval.
DELETE FROM t WHERE id = 3;
SELECT method, 4999 BETWEEN low AND high AS holds_truth
FROM ufl_qa.count_detail('SELECT * FROM t WHERE a = 3');

CREATE TABLE parted (LIKE t) PARTITION BY RANGE (a);
CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (0) TO (5);
CREATE TABLE parted_high (holey integer, b integer, a integer, id integer);
ALTER TABLE parted ATTACH PARTITION parted_high FOR VALUES FROM (5) TO (10);
CREATE TABLE parted_empty PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE t;
ANALYZE parted;
SELECT relation, state FROM ufl_qa.learn('parted');
SELECT * FROM ufl_qa.count_detail('SELECT * FROM parted WHERE b BETWEEN 4 AND 5 AND a > 0');

\set VERBOSITY terse
SELECT approx_count(NULL);
SELECT approx_count('missing');
SELECT approx_count('DELETE FROM t');
SELECT approx_count('SELECT * FROM t WHERE random() < 0.5');
SELECT approx_count('SELECT * FROM (SELECT clock_timestamp() FROM t) s');
SELECT approx_count('SELECT * FROM t WHERE a = $1');
SELECT approx_count('t', '{1}');
SELECT approx_count('SELECT * FROM t WHERE a = $1', '{three}');
SELECT approx_count('t', max_error => -1);
SELECT approx_count('t', max_error => 'NaN');
SELECT approx_count('t', time_limit => '0');

SET client_min_messages = warning;
DROP SCHEMA counts CASCADE;
