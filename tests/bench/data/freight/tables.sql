-- Hubs, each with a table of 300 crates that refer to those of the hub above it, and all to one
-- table of clerks. Variable: size, in tables.
CREATE TABLE clerks AS SELECT n AS clerk, n % 4 AS shift FROM generate_series(1, 50) n;
ALTER TABLE clerks ADD PRIMARY KEY (clerk);
SELECT format('CREATE TABLE hub_%s (crate text PRIMARY KEY, packed_in text %s, lane int, packed date, kilos numeric, '
              'clerk int REFERENCES clerks)',
              n, CASE WHEN n > 1 THEN 'REFERENCES hub_' || (n + 1) / 3 END),
       format($$INSERT INTO hub_%s SELECT 'crate ' || n, 'crate ' || pg_temp.pick(300, 2), n %% 12,
                  date '2024-01-01' + n %% 12 * pg_temp.pick(9), round((90 * random())::numeric, 1), pg_temp.pick(50)
                FROM generate_series(1, 300) n$$, n)
FROM generate_series(1, :size) n \gexec
VACUUM ANALYZE;
CREATE VIEW hubs AS SELECT 'clerks'::regclass AS hub UNION ALL SELECT ('hub_' || n)::regclass FROM generate_series(1, :size) n;

CREATE PROCEDURE for_each_hub(command text) LANGUAGE plpgsql AS $$
DECLARE
  hub regclass;
BEGIN
  FOR hub IN TABLE hubs LOOP
    EXECUTE format(command, hub);
    COMMIT;
  END LOOP;
END
$$;

-- No row of one is repeated, so the join of all has 300 rows too.
SELECT format('CREATE VIEW chain AS SELECT %s FROM hub_1 %s',
              string_agg(format('hub_%s.kilos AS kilos_%1$s', n), ', '),
              string_agg(format('JOIN hub_%s ON hub_%1$s.crate = hub_%s.packed_in', n, n / 2), ' ') FILTER (WHERE n > 1))
FROM generate_series(1, least(:size, 100)) n \gexec
