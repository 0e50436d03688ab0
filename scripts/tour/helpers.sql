-- What the tour needs to time statements and to print plans briefly.

-- The median of three runs, so that no statement is judged by a cold cache.
CREATE FUNCTION pg_temp.time_of(statement text) RETURNS text LANGUAGE plpgsql
SET client_min_messages = warning AS $$
DECLARE
  started timestamptz;
  runs numeric[];
BEGIN
  FOR run IN 1..3 LOOP
    started := clock_timestamp();
    EXECUTE statement;
    runs := runs || 1000 * extract(epoch FROM clock_timestamp() - started);
  END LOOP;
  RETURN (SELECT round(ms, CASE WHEN ms < 10 THEN 2 ELSE 0 END) || ' ms'
          FROM unnest(runs) ms ORDER BY ms OFFSET 1 LIMIT 1);
END $$;

-- A plan's nodes with their row estimates, less the costs and conditions.
CREATE FUNCTION pg_temp.plan_of(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  line text;
  nodes text[];
BEGIN
  FOR line IN EXECUTE 'EXPLAIN ' || query LOOP
    IF line LIKE '%(cost=%' THEN
      nodes := nodes || ('     ' || regexp_replace(line, 'cost=\S+ | width=\d+', '', 'g'));
    END IF;
  END LOOP;
  RETURN array_to_string(nodes, E'\n');
END $$;
