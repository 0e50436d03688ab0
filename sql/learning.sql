-- Learning, forgetting, and a learned table's life.
CREATE SCHEMA learning;
SET search_path = learning, public;
CREATE FUNCTION gist(note text) RETURNS text RETURN regexp_replace(note, '\d\d\d clusters', 'hundreds of clusters');
CREATE VIEW states AS SELECT relation::text, state, gist(note) AS note FROM ufl_qa.status ORDER BY 1;

CREATE TABLE t WITH (autovacuum_enabled = off) AS
SELECT i % 10 AS a, i % 10 AS b FROM generate_series(1, 1000) i;
CREATE TEMP TABLE scratch (a integer);
\set VERBOSITY terse
SELECT ufl_qa.learn(NULL);
SELECT ufl_qa.forget(NULL);
SELECT ufl_qa.learn(1::oid);
SELECT ufl_qa.learn('states');
SELECT ufl_qa.learn('scratch');
SELECT ufl_qa.learn('pg_class');
SELECT ufl_qa.learn('ufl_qa.store');
SELECT ufl_qa.learn('t', budget => '1kB');
SELECT ufl_qa.learn('t', budget => '-1');
SELECT ufl_qa.learn('t', budget => 'plenty');
SELECT ufl_qa.learn('t', sample_fraction => 'NaN');
SELECT ufl_qa.learn('t', clusters => -1);
BEGIN READ ONLY;
SELECT ufl_qa.learn('t');
ROLLBACK;
TABLE ufl_qa.store;
REFRESH MATERIALIZED VIEW ufl_qa.store;
\set VERBOSITY default
TABLE states;

-- Options last: through ANALYZE, and into a copy of the table.
SELECT bytes <= 16384 AS within_budget, gist(note) FROM ufl_qa.learn('t', '16kB', sample_fraction => 0.5, clusters => 1000);
CREATE TABLE copied (LIKE t INCLUDING ALL);
CREATE TEMP TABLE copied_temporary (LIKE t INCLUDING ALL);
TABLE states;
INSERT INTO copied TABLE t;
ANALYZE t, copied;
TABLE states;
SELECT count(*) AS markers, bool_and(schema = 'ufl_qa'::regnamespace) AS in_our_schema FROM ufl_qa.markers;
DROP TABLE copied;

-- States.
SELECT state FROM ufl_qa.learn('t');
UPDATE t SET a = a + 1 WHERE b < 2;
TABLE states;
VACUUM FULL t;
TABLE states;
ALTER TABLE t ALTER a TYPE integer USING -a;
TABLE states;
ANALYZE t;
TABLE states;
TRUNCATE t;
TABLE states;
SELECT state FROM ufl_qa.learn('t');
SELECT ufl_qa.forget('t');
TABLE states;

-- A failure to learn fails no ANALYZE.
SELECT format('CREATE TABLE broad (%s)', string_agg(format('c%s integer', i), ','))
FROM generate_series(1, 300) i \gset broad_
:broad_format;
SELECT state FROM ufl_qa.learn('broad', '16kB');
INSERT INTO broad DEFAULT VALUES;
ANALYZE broad;
TABLE states;
DROP TABLE broad;

-- Partitions, later ones too, share 16 budgets.
CREATE TABLE parted (a integer, b integer) PARTITION BY RANGE (a);
CREATE PROCEDURE add_partitions(first integer, last integer) LANGUAGE plpgsql AS $$
BEGIN
  FOR i IN first..last LOOP
    EXECUTE format('CREATE TABLE parted_%s PARTITION OF parted FOR VALUES FROM (%1$s) TO (%s)
                    WITH (autovacuum_enabled = off)', i, i + 1);
    INSERT INTO parted SELECT i, j FROM generate_series(1, 12000) j;
  END LOOP;
END
$$;
CALL add_partitions(1, 16);
SELECT count(*), sum(bytes) BETWEEN 13 * 16384 AND 16 * 16384 AS fills_budgets
FROM ufl_qa.learn('parted', '16kB');
CALL add_partitions(17, 17);
CREATE TABLE attached AS SELECT 18 AS a, 0 AS b;
ALTER TABLE parted ATTACH PARTITION attached FOR VALUES FROM (18) TO (19);
SELECT state, count(*) FROM states GROUP BY 1 ORDER BY 1;
ANALYZE parted_17, attached;
SELECT state, count(*), sum(bytes) <= 16 * 16384 AS within_budgets FROM ufl_qa.status GROUP BY 1;
SELECT ufl_qa.forget('parted');
DROP TABLE parted;

-- Every table of a role, now and in future.
CREATE ROLE regress_learner;
GRANT ALL ON SCHEMA learning TO regress_learner;
SET ROLE regress_learner;
SELECT count(*) FROM ufl_qa.learn();
CREATE TABLE mine AS SELECT 1 AS a;
CREATE MATERIALIZED VIEW summed AS SELECT sum(a) FROM mine;
CREATE TEMP TABLE mine_temporary (a integer);
ANALYZE mine;
RESET ROLE;
CREATE TABLE another (a integer);
TABLE states;
SET ROLE regress_learner;
SELECT ufl_qa.forget();
CREATE TABLE later (a integer);
RESET ROLE;
TABLE states;

SET client_min_messages = warning;
DROP SCHEMA learning CASCADE;
DROP OWNED BY regress_learner;
DROP ROLE regress_learner;
