-- What the planner makes of a learned table.
SET max_parallel_workers_per_gather = 0;
CREATE SCHEMA estimates;
SET search_path = estimates, public;

CREATE FUNCTION planned(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  plan jsonb;
BEGIN
  EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
  RETURN plan #>> '{0,Plan,Plan Rows}';
END
$$;

-- Every column follows from k, so a filter on two of them defeats independence.
CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
CREATE TABLE typed AS
SELECT k, k::smallint AS small, k * 10000000000 AS big, k / 4.0::float8 AS wide, k::real AS narrow,
       round(k / 4.0, 2 + i % 2) AS exact, nullif(k % 4, 0) AS holey, nullif(k % 5, 0) > 1 AS flag,
       chr(97 + k) AS letter, chr(97 + k)::varchar(3) AS varied, chr(97 + k)::char(3) AS padded,
       chr(97 + k)::name COLLATE "C" AS named, chr(97 + k) COLLATE "POSIX" AS collated,
       date '2030-01-01' + k AS day, timestamp '2030-01-01' + k * interval '12 hours' AS moment,
       timestamptz '2030-01-01 00:00+00' + k * interval '1 hour' AS instant,
       k * interval '1 day' AS span, md5(k::text)::uuid AS token,
       (enum_range(NULL::mood))[1 + k / 7] AS mood, (k + 1)::positive AS checked,
       CASE WHEN k < 5 THEN point(k, k) END AS spot,
       CASE WHEN k < 5 THEN repeat('x', 600) END AS essay
FROM generate_series(0, 1999) i, LATERAL (SELECT i % 20 AS k) keys;
ANALYZE typed;
SELECT relation, state, changed_fraction, members FROM ufl_qa.learn('typed');

CREATE FUNCTION compare(filter text, OUT actual bigint, OUT learned bigint) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE 'SELECT count(*) FROM typed WHERE k < 10 AND (' || filter || ')' INTO actual;
  learned := planned('SELECT * FROM typed WHERE k < 10 AND (' || filter || ')');
END
$$;

-- The model holds this table whole, so each estimate is the true count (or the planner's least, 1).
SELECT filter, actual, learned FROM unnest(ARRAY[
  'small = 3', 'small <> 3', '3 > small', 'small >= 8::bigint', 'small BETWEEN 2 AND 4', 'small = 15',
  'small < 2.5', 'small > 7.5::float8', 'small IN (1, 2, 2, 15, 99)', 'small NOT IN (1, 2)',
  'small NOT IN (1, NULL)', 'small = ANY (''{1,NULL}'')', 'holey <> ALL (''{}'')',
  'big <= 20000000000', 'big > 5', 'wide = 0.5', 'wide < ''NaN''', 'narrow >= 7.5', 'narrow = 2',
  'exact = 0.5', 'exact IN (1, 1.0, 2)', 'exact < 1',
  'holey IS NULL', 'holey IS NOT NULL', 'holey <> 1', 'holey IS DISTINCT FROM 1',
  'holey IS NOT DISTINCT FROM 1', '(holey > 1) IS NOT TRUE', '(holey > 1) IS UNKNOWN',
  'flag', 'NOT flag', 'flag IS NOT FALSE', 'flag IS NULL',
  'letter = ''c''', 'letter < ''d''', 'letter = ''c'' COLLATE "C"', 'varied IN (''a'', ''b'', ''z'')',
  'padded = ''c ''', 'named >= ''i''', 'named = ''c''::text', 'collated > ''h''',
  'day < ''2030-01-04''', 'day <= timestamp ''2030-01-03 12:00''', 'moment >= date ''2030-01-05''',
  'instant < ''2030-01-01 05:00+02''', 'instant > now() + interval ''500 years''', 'span < ''50 hours''',
  'token = md5(''3'')::uuid', 'mood = ''fine''', 'mood < ''fine''', 'mood IN (''fine'', ''glad'')',
  'checked <= 2', 'spot IS NULL', 'essay IS NOT NULL',
  'small = 1 OR letter = ''b'' OR holey IS NULL', 'NOT (holey = 1 OR small > 5 AND flag)'
]) filter, compare(filter);

-- Other clauses are tried on the values that the model keeps: on every cell of one column, or on
-- a few hundred rows.
SELECT filter, actual, learned FROM unnest(ARRAY[
  'k = small', 'k > holey', 'k IS DISTINCT FROM holey', 'k + small > 10', '(k, holey) > (5, 0)',
  'k % 2 = 0', 'k::text = ''3''', 'coalesce(holey, 0) = 0', 'NOT (holey % 2 = 0)',
  '(holey % 2 = 0) IS NOT FALSE', 'CASE WHEN flag THEN k ELSE -k END > 2', 'k < ALL (''{4,7}'')',
  'letter > ''c'' COLLATE "C"', 'upper(letter) = ''C''', 'letter ILIKE ''B%''', 'varied ~ ''[a-c]''',
  'letter NOT LIKE ''a%''', 'letter || varied = ''bb''', 'essay LIKE ''%xx%''', 'length(essay) = 600',
  'extract(day FROM day) < 4', 'moment::date = day', 'day - 3 < ''2030-01-01''',
  'extract(hour FROM instant AT TIME ZONE ''UTC'') = 3', 'instant::date = ''2029-12-31''',
  'date_trunc(''day'', instant) = ''2030-01-01''', 'extract(epoch FROM instant) = 1893456000',
  'instant + interval ''1 day'' < ''2030-01-02 03:00+00''', 'span + now()::time::interval * 0 < ''2 days''',
  'spot <@ box ''(0,0),(2,2)''', 'numrange(0, k) @> 7.5', 'k = 1 OR k + small = 6'
]) filter, compare(filter);

-- What the model cannot read keeps PostgreSQL's selectivity, multiplied in.
CREATE FUNCTION own(integer) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN true; END';
SELECT planned('SELECT * FROM typed WHERE k = 3 AND small = 3 AND own(k)') AS a_third_of_100;

-- Scans. a and b are equal, so a filter on both keeps a fifth of the rows, or none.
CREATE TABLE pairs WITH (autovacuum_enabled = off) AS
SELECT i AS id, a, a AS b, repeat('-', 100) AS filler
FROM generate_series(1, 30000) i, LATERAL (SELECT CASE WHEN i % 5 = 0 THEN 0 ELSE i % 4 + 1 END AS a) v;
ALTER TABLE pairs ADD c integer, ADD d integer;
UPDATE pairs SET c = a, d = a;
VACUUM FULL pairs;
CREATE INDEX pairs_all ON pairs (a, b, c, d);
CREATE UNIQUE INDEX pairs_id ON pairs (id);
ANALYZE pairs;
SELECT state FROM ufl_qa.learn('pairs');
SET enable_bitmapscan = off;

SET ufl_qa.enable = off;
EXPLAIN (COSTS OFF) SELECT * FROM pairs WHERE a = 0 AND b = 0 AND c = 0 AND d = 0;
EXPLAIN (COSTS OFF) SELECT * FROM pairs WHERE a >= 1 AND a <= 2 AND b >= 3;
RESET ufl_qa.enable;
EXPLAIN (COSTS OFF) SELECT * FROM pairs WHERE a = 0 AND b = 0 AND c = 0 AND d = 0;
EXPLAIN (COSTS OFF) SELECT * FROM pairs WHERE a >= 1 AND a <= 2 AND b >= 3;
EXPLAIN (COSTS OFF) DELETE FROM pairs WHERE a = 0 AND b = 0 AND c = 0 AND d = 0;
-- Not only the first table of a query.
EXPLAIN (COSTS OFF) SELECT FROM typed, pairs WHERE k + 0 = 1 AND a >= 1 AND a <= 2 AND b >= 3;
RESET enable_bitmapscan;

SELECT planned('SELECT * FROM pairs WHERE id = 5 AND a = 0') AS key_look_up,
       planned('SELECT * FROM (SELECT * FROM pairs WHERE a = 0 OFFSET 0) s') AS in_subquery,
       planned('SELECT * FROM (TABLE pairs UNION ALL TABLE pairs) s WHERE a = 0 AND b = 0') AS in_union;

-- Rows added since learning are seen before the next ANALYZE.
INSERT INTO pairs SELECT i, 9, 9, repeat('-', 100), 9, 9 FROM generate_series(30001, 33000) i;
SELECT planned('SELECT * FROM pairs WHERE a = 9 AND b = 9') BETWEEN 2700 AND 3300 AS new_value,
       planned('SELECT * FROM pairs WHERE id > 31500') BETWEEN 1200 AND 1800 AS newest_rows,
       planned('SELECT * FROM pairs WHERE a = 0 AND b = 0') BETWEEN 5800 AND 6200 AS old_rows;

SET client_min_messages = warning;
DROP SCHEMA estimates CASCADE;
