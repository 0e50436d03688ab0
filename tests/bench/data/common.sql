-- Runs before each generator. With the seed and one process, the data is the same on every run.
SELECT setseed(0.5);
SET max_parallel_workers_per_gather = 0;
SET work_mem = '256MB';

-- A select list of `count` features named PREFIX_1, PREFIX_2 and so on, of differing offset and spread.
CREATE FUNCTION pg_temp.features(prefix text, count int) RETURNS text LANGUAGE sql AS $$
  SELECT string_agg(format('%s + %s * random() AS %s_%s', n % 4, 1 + n * n % 17, prefix, n), ', ' ORDER BY n)
  FROM generate_series(1, count) n
$$;

-- An integer from 1 to `count`. A skew above 1 favours the small ones.
CREATE FUNCTION pg_temp.pick(count int, skew float8 DEFAULT 1) RETURNS int LANGUAGE sql AS $$
  SELECT 1 + floor(count * random() ^ skew)::int
$$;
