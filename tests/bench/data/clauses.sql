-- One table with a column of each kind that filters are written on. Most follow from the kind of
-- the ticket or from its time, so that they defeat independence.
CREATE TABLE tickets AS
SELECT i AS id,
       kind,
       (ARRAY['Open', 'OPEN', 'closed', 'Closed', 'held'])[1 + (kind + pg_temp.pick(2)) % 5] AS state,
       'User' || owner || (ARRAY['@one.example', '@two.example', '@six.example'])[1 + kind % 3] AS email,
       owner,
       CASE WHEN pg_temp.pick(50) > 1 THEN owner ELSE pg_temp.pick(50000) END AS closer,
       opened,
       opened + pg_temp.pick(3600) * interval '1 second' AS closed,
       tstzrange(opened, opened + (1 + kind) * interval '1 day') AS valid,
       round(pg_temp.pick(100000) / 100.0 * (1 + kind), 2) AS price,
       pg_temp.pick(8) AS quantity,
       left(md5(i::text), 10) || ' subject' || kind || ' word' || pg_temp.pick(300) AS title,
       jsonb_build_object('kind', 'k' || kind, 'size', pg_temp.pick(1000), 'ref', i,
                          'client', jsonb_build_object('os', 'os' || kind % 4, 'beta', kind > 30),
                          'tags', jsonb_build_array('t' || kind / 2, 'u' || pg_temp.pick(20)))
         || CASE WHEN kind % 10 = 9 THEN '{"urgent": true}' ELSE '{}' END::jsonb AS doc
FROM (SELECT i, pg_temp.pick(60, 3) - 1 AS kind,
             pg_temp.pick(50000) AS owner,
             timestamptz '2020-01-01 00:00+00' + (i::float8 / :rows * 1500) * interval '1 day' AS opened
      FROM generate_series(1, :rows) i OFFSET 0) drawn;
VACUUM ANALYZE tickets;
