-- The materialized and SQL methods, and cofactor_sql. tests/server draws the joins at random.
CREATE SCHEMA methods;
SET search_path = methods, public;
SET client_min_messages = warning;

-- A line for each distinct outcome, so there is one line where the methods agree.
CREATE FUNCTION outcome(source text, options text, method text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE result text;
BEGIN
  EXECUTE format($q$
    SELECT concat(rows_used, '+', rows_dropped, ' rows, aic ', aic::float4, ':',
      (SELECT string_agg(concat(' ', term, ' ', coalesce(estimate::float4::text, note)), ',') FROM ufl_qa.coefficients(model)))
    FROM ufl_qa.fit($1, 'y', method => $2 %s) model, ufl_qa.summary(model)$q$, options) INTO result USING source, method;
  RETURN result;
EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
CREATE FUNCTION outcomes(source text, options text DEFAULT '') RETURNS TABLE (methods bigint, outcome text) LANGUAGE sql AS $$
  SELECT count(*), methods.outcome(source, options, method) FROM unnest('{streamed,materialized,sql}'::text[]) method GROUP BY 2 ORDER BY 2
$$;
\pset format unaligned
\pset tuples_only on

CREATE TABLE facts AS SELECT i, i % 4 AS k, 3 * i + i * i % 7 + 5 * (i % 4) AS y FROM generate_series(1, 40) i;
CREATE TABLE dims (k int, x float8, w numeric, "it's {a} @ b" text);
INSERT INTO dims VALUES (0, 1, 1, 'a'), (1, 2, 0.5, E'b\\ = {n}'), (2, 4, 2, 'a'), (2, 8, 0, 'a'), (3, NULL, 1, 'c'), (9, 'Infinity', -1, 'z'), (8, 0, 1, 'z');
CREATE VIEW joined AS SELECT y, i, ln(x) AS x, w, "it's {a} @ b" FROM facts JOIN dims USING (k);
ANALYZE facts, dims;

SELECT * FROM outcomes('joined', $$, exclude => '{w}'$$);
SELECT * FROM outcomes('joined', $$, weights => 'w', exclude => '{x}', interactions => ARRAY['it''s {a} @ b:i']$$);
SELECT * FROM outcomes('SELECT y, i FROM joined WHERE i < 0');
SELECT fit_regression('joined', 'y', method => 'magic');
SELECT fit_regression(ufl_qa.cofactors('facts'), 'y', method => 'sql');

-- The same refusals.
SELECT * FROM outcomes('SELECT y, x FROM facts, dims');
SELECT * FROM outcomes('SELECT y, i, w FROM facts, dims', $$, weights => 'w'$$);
SELECT * FROM outcomes('SELECT y, i * 1e200::float8 AS big FROM facts');
SELECT * FROM outcomes($$SELECT y, 'infinity'::date AS day FROM facts$$);
SELECT * FROM outcomes($$SELECT y, ('x' || i)::int AS bad FROM facts$$);
SET ufl_qa.max_terms = 20;
SELECT * FROM outcomes('facts', $$, categorical => '{k,i}'$$);
SET ufl_qa.max_terms = 2;
SELECT * FROM outcomes('facts');
RESET ufl_qa.max_terms;

-- Huge offsets, floats of every size, and every type of number.
SELECT * FROM outcomes('SELECT y, 1700000000000000000 + i AS nanos, 1e13::float8 + k / 8.0 AS eighths, 0.1::float8 AS constant FROM facts');
SELECT * FROM outcomes('SELECT y, 1e-30::float8 * i AS tiny, 2::float8 ^ 100 + 2::float8 ^ 48 * k AS vast, (i * i / 3.0)::float4 AS single FROM facts');
SELECT * FROM outcomes($$SELECT y, date '2024-01-01' + i AS day, timestamptz '2024-01-01 00:00Z' + i * i * interval '1 ms' AS moment,
  k * interval '13 mon 1 s' AS span, time '1:00' + i % 3 * interval '1 min' AS clock, (i % 5 / 4.0)::money AS cash, i % 7 = 0 AS flag FROM facts$$);

-- Levels and constants don't depend on the session's formats.
SET DateStyle = 'SQL, DMY';
SET extra_float_digits = -3;
SELECT * FROM outcomes($$SELECT y, timestamptz '2024-01-02 00:00Z' + i % 2 * interval '1 day' AS day, i % 3 / 3::float8 AS third,
  i % 5 = 0 AS flag, (i > 20)::text::char(7) AS padded FROM facts$$, $$, categorical => '{day,third,flag}'$$);
RESET DateStyle;
RESET extra_float_digits;

-- Sources that are hard to write down again.
SELECT * FROM outcomes($$SELECT y, (to_jsonb(s) ->> 'twice')::int AS twice FROM facts JOIN (SELECT k, 2 * k AS twice FROM dims) s USING (k)$$);
SELECT * FROM outcomes('WITH m AS MATERIALIZED (SELECT k, x FROM dims WHERE k < 3), a (j, z) AS (TABLE m)
  SELECT y, z FROM facts JOIN (WITH m AS MATERIALIZED (SELECT 0 AS k, 0::float8 AS x) SELECT j, z + x AS z FROM a, m) s ON j = k');
SELECT * FROM outcomes('SELECT y, v, n FROM (facts JOIN (VALUES (0, 2), (1, 3)) t (k, v) USING (k)) j JOIN generate_series(1, 30) WITH ORDINALITY g (i, n) USING (i)');
SELECT * FROM outcomes('SELECT y, i FROM facts JOIN (SELECT k::text::xid AS tx FROM dims) d ON tx = k::text::xid');
SELECT * FROM outcomes('WITH RECURSIVE t (k) AS (VALUES (1) UNION ALL SELECT k + 1 FROM t WHERE k < 3) SEARCH BREADTH FIRST BY k SET place
  SELECT y, k FROM facts JOIN t USING (k)');
CREATE TEMP TABLE rows_0 AS TABLE facts;
SELECT * FROM outcomes('SELECT y, x FROM rows_0 JOIN dims USING (k)');
DROP TABLE rows_0;

-- 60 columns have 1,891 sums, which is more than a query can have columns.
SELECT 'SELECT ' || string_agg(format('hashint4(i * %s) %% 100 AS %s', c, CASE c WHEN 1 THEN 'y' ELSE 'x' || c END), ', ') || ' FROM facts' AS wide
FROM generate_series(1, 60) c \gset
SELECT count(*), bool_and(a.value = b.value) FROM ufl_qa.cofactor_table(ufl_qa.cofactors(:'wide')) a
JOIN ufl_qa.cofactor_table(ufl_qa.cofactors(:'wide', method => 'sql')) b USING (row_term, column_term);

-- The query itself. It is not fooled by operators and functions earlier in the search path.
SELECT ufl_qa.cofactor_sql('SELECT y, x + 0 AS x, w, k % 2 AS odd FROM facts JOIN dims USING (k)', weights => 'w', group_by => '{odd}') AS query \gset
SELECT ufl_qa.cofactor_sql('SELECT y, x FROM facts, dims') AS refusing \gset
CREATE FUNCTION wrong(numeric, numeric) RETURNS numeric RETURN 0;
CREATE FUNCTION wrong(float8, float8) RETURNS float8 RETURN 0;
CREATE FUNCTION abs(float8) RETURNS float8 RETURN 0;
CREATE OPERATOR * (FUNCTION = wrong, LEFTARG = numeric, RIGHTARG = numeric);
CREATE OPERATOR + (FUNCTION = wrong, LEFTARG = float8, RIGHTARG = float8);
SET search_path = methods, pg_catalog;
SET jit = off;
SELECT group_key, degree, row_term, column_term, round(value, 4) FROM (:query) sums;
:refusing;
SET search_path = methods, public;
SELECT k % 2, sum(w), sum(w * y * x::numeric) FROM facts JOIN dims USING (k) WHERE x IS NOT NULL GROUP BY 1 ORDER BY 1;

-- Views show the caller what they would show in a plain query.
CREATE ROLE regress_analyst;
GRANT USAGE ON SCHEMA methods TO regress_analyst;
CREATE TABLE guarded AS TABLE facts;
ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
CREATE POLICY first_half ON guarded USING (i <= 20);
CREATE VIEW lent AS SELECT k, x FROM dims WHERE k < 3;
CREATE VIEW barrier WITH (security_barrier) AS SELECT * FROM facts WHERE i > 10;
CREATE VIEW as_owner AS TABLE guarded;
CREATE VIEW as_caller WITH (security_invoker) AS TABLE guarded;
CREATE VIEW plain (label, a, b) AS SELECT f.y, f.i, g.i FROM facts f JOIN facts g USING (k);
CREATE SCHEMA private;
CREATE FUNCTION private.double(int) RETURNS int RETURN 2 * $1;
CREATE VIEW doubled AS SELECT y, private.double(i) FROM facts;
GRANT SELECT ON facts, guarded, lent, barrier, as_owner, as_caller, plain, doubled TO regress_analyst;
SET ROLE regress_analyst;
SELECT name, ufl_qa.cofactor_sql(source) ~ ('methods\.' || name) AS stays_a_name, outcomes.* FROM (VALUES
  ('lent', 'SELECT y, x FROM facts JOIN lent USING (k)'), ('barrier', 'barrier'), ('as_owner', 'as_owner'),
  ('as_caller', 'as_caller'), ('guarded', 'guarded'), ('plain', 'SELECT label AS y, a, b FROM plain'), ('doubled', 'doubled')
) views (name, source), outcomes(source);
RESET ROLE;

-- The view is held to the memory limit, and so are the keys of the streamed method.
SET ufl_qa.memory_limit = '1MB';
SELECT method, outcome('SELECT i % 9 AS y, i % 3 AS x FROM generate_series(1, 200000) i', '', method) FROM unnest('{streamed,materialized}'::text[]) method;
SELECT outcome('SELECT i % 9 AS y, j FROM generate_series(1, 200001) i JOIN generate_series(1, 200000) j ON i = j', '', 'streamed');
RESET ufl_qa.memory_limit;

-- Groups of very different sizes, and one of zeros.
SELECT method, string_agg(value::text, ' ' ORDER BY group_key) FROM unnest('{streamed,materialized,sql}'::text[]) method,
  ufl_qa.cofactors_by('SELECT * FROM (VALUES (1, 1e30), (2, 0.25), (2, 0.5), (3, 0)) t (g, x)', '{g}', method => method), ufl_qa.cofactor_table(cofactors)
WHERE (row_term, column_term) = ('x', 'x') GROUP BY 1 ORDER BY 1;
SELECT max(abs(value)) FROM ufl_qa.cofactors_by('SELECT * FROM (VALUES (1, 53, 0.25::float8), (2, 0, -1e30)) t (g, flag, x)', '{g}'), ufl_qa.cofactor_table(cofactors)
WHERE group_key = '{"g": 2}' AND 'flag' IN (row_term, column_term);

-- The first value that the engine meets is huge, and its row is dropped through another table.
SELECT * FROM outcomes('SELECT y, a, b FROM (VALUES (0, 1e30), (1, 1), (2, 5), (3, 2)) s (k, a) JOIN (SELECT k, i, nullif(k, 0) + y AS y FROM facts) f USING (k)
  JOIN (SELECT i, i % 3 AS b, i % 5 AS c FROM generate_series(1, 9) i) t USING (i)');

DROP SCHEMA methods, private CASCADE;
DROP ROLE regress_analyst;
