-- A workload over 20,000 parcels. Variable: size, in queries.
\set queries :size
\set size 20000
\ir rows.sql
CREATE TABLE workload AS
SELECT format('SELECT FROM parcels WHERE distance < %s AND hours > %s AND service = %L', pg_temp.pick(1500), pg_temp.pick(60),
              (ARRAY['ground', 'express', 'night'])[pg_temp.pick(3)]) AS filter,
       format('SELECT FROM parcels JOIN %s WHERE kilos > %s',
              (ARRAY['senders USING (sender)', 'depots USING (depot)'])[pg_temp.pick(2)], pg_temp.pick(50)) AS joined
FROM generate_series(1, :queries);

CREATE PROCEDURE for_each_query(command text) LANGUAGE plpgsql AS $$
DECLARE
  query workload;
BEGIN
  FOR query IN TABLE workload LOOP
    EXECUTE format(command, query.filter, query.joined);
  END LOOP;
END
$$;
