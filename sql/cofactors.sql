-- Matrices as values: what they hold, how they add up, and fits from them.
CREATE SCHEMA matrices;
SET search_path = matrices, public;
SET extra_float_digits = -5;

CREATE TABLE obs (y int, x int, g text);
INSERT INTO obs VALUES (1, 2, 'b'), (3, 5, 'b'), (2, 1, 'c'), (7, 4, 'c'), (5, NULL, 'c'), (9, 8, 'a'), (4, 3, NULL), (6, 9, 'a');
CREATE TABLE stored AS SELECT ufl_qa.cofactors('obs') AS m;
SELECT row_term, array_agg(value) FROM stored, ufl_qa.cofactor_table(m) WITH ORDINALITY GROUP BY 1 ORDER BY min(ordinality);

-- A matrix remembers its dropped rows, and a fit from it reads no table.
BEGIN;
DROP TABLE obs;
SELECT term, estimate FROM stored, fit_regression(m, 'x', exclude => '{g}');
ROLLBACK;
SET client_min_messages = warning;
SELECT fit_regression(m, 'y', weights => 'x') FROM stored;
SELECT fit_regression(m, 'y', categorical => '{x}') FROM stored;
SELECT fit_regression(m, 'y', interactions => '{g:x}') FROM stored;

CREATE FUNCTION cells(m ufl_qa.cofactor_matrix) RETURNS text[]
RETURN ARRAY(SELECT concat_ws(' ', row_term, column_term, value) FROM ufl_qa.cofactor_table(m) ORDER BY 1);

-- Every way to the same rows gives the same matrix. Columns match by name.
SELECT way, cells(other) = cells(m) AS same
FROM stored, LATERAL (VALUES
  ('+', ufl_qa.cofactors('obs WHERE y < 5') + ufl_qa.cofactors('SELECT g, x, y FROM obs WHERE y >= 5')),
  ('+ of nothing', ufl_qa.cofactors('obs WHERE false') + m),
  ('-', ufl_qa.cofactors($$TABLE obs UNION ALL VALUES (1000000, 7, 'gone')$$) - ufl_qa.cofactors($$SELECT 1000000 y, 7 x, 'gone' g$$)),
  ('sum', (SELECT ufl_qa.sum(cofactors) FROM ufl_qa.cofactors_by('SELECT *, y % 3 AS k FROM obs', '{k}'))),
  ('cofactor_agg', (SELECT ufl_qa.cofactor_agg(obs) FROM obs)),
  ('text', m::text::ufl_qa.cofactor_matrix)) ways(way, other);
SELECT m::text::ufl_qa.cofactor_matrix::text = m::text AS loses_no_bit FROM stored;

-- The reference level is the first of the union, and the next when that one is emptied.
SELECT term FROM fit_regression(ufl_qa.cofactors($$obs WHERE g > 'a'$$) + ufl_qa.cofactors($$obs WHERE g = 'a'$$), 'y');
SELECT term FROM stored, fit_regression(m - ufl_qa.cofactors($$obs WHERE g = 'a'$$), 'y');

SELECT m + ufl_qa.cofactors('obs', exclude => '{g}') FROM stored;
SELECT m + ufl_qa.cofactors('obs', categorical => '{x}') FROM stored;
SELECT m + ufl_qa.cofactors('SELECT *, 2 AS w FROM obs', weights => 'w') FROM stored;
SELECT m - (m + m) FROM stored;
SELECT m - ufl_qa.cofactors($$SELECT 3 y, 3 x, 'z' g$$) FROM stored;

-- NULL is a group too.
SELECT group_key, value AS rows
FROM ufl_qa.cofactors_by('SELECT *, y > 4 AS high FROM obs', '{g,high}'), ufl_qa.cofactor_table(cofactors)
WHERE row_term = '(intercept)' AND column_term = row_term;

-- The aggregate, over more rows than it holds at once, in parallel and as a window function.
CREATE TABLE many AS SELECT i % 97 AS y, i AS x, 'level ' || i / 9000 AS g FROM generate_series(1, 60000) i;
SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
EXPLAIN (COSTS OFF) SELECT ufl_qa.cofactor_agg(many) FROM many;
SELECT cells(ufl_qa.cofactor_agg(many)) = cells(ufl_qa.cofactors('many')) AS same FROM many;
SELECT y, (cells(ufl_qa.cofactor_agg(o) OVER (ORDER BY y)))[4] FROM (SELECT y FROM obs WHERE y < 4) o;
SELECT ufl_qa.cofactor_agg(obs) IS NULL AS of_no_rows FROM obs WHERE false;

DROP SCHEMA matrices CASCADE;
