-- One table with a column of each kind that filters are written on. Most follow from the kind of
-- the ticket or from its time, so that they defeat independence.
CREATE FUNCTION pg_temp.draw(i integer, stream integer, choices integer) RETURNS integer
  LANGUAGE sql IMMUTABLE RETURN (hashint8extended(i, stream) & 2147483647) % choices;

CREATE TABLE tickets AS
SELECT i AS id,
       kind,
       (ARRAY['Open', 'OPEN', 'closed', 'Closed', 'held'])[1 + (kind + pg_temp.draw(i, 2, 2)) % 5] AS state,
       'User' || owner || (ARRAY['@one.example', '@two.example', '@six.example'])[1 + kind % 3] AS email,
       owner,
       CASE WHEN pg_temp.draw(i, 3, 50) > 0 THEN owner ELSE pg_temp.draw(i, 4, 50000) END AS closer,
       opened,
       opened + pg_temp.draw(i, 5, 3600) * interval '1 second' AS closed,
       tstzrange(opened, opened + (1 + kind) * interval '1 day') AS valid,
       round(pg_temp.draw(i, 6, 100000) / 100.0 * (1 + kind), 2) AS price,
       pg_temp.draw(i, 7, 8) AS quantity,
       left(md5(i::text), 10) || ' subject' || kind || ' word' || pg_temp.draw(i, 8, 300) AS title,
       jsonb_build_object('kind', 'k' || kind, 'size', pg_temp.draw(i, 9, 1000), 'ref', i,
                          'client', jsonb_build_object('os', 'os' || kind % 4, 'beta', kind > 30),
                          'tags', jsonb_build_array('t' || kind / 2, 'u' || pg_temp.draw(i, 10, 20)))
         || CASE WHEN kind % 10 = 9 THEN '{"urgent": true}' ELSE '{}' END::jsonb AS doc
FROM generate_series(1, :rows) i,
     LATERAL (SELECT (power(pg_temp.draw(i, 1, 10000) / 10000.0::float8, 3) * 60)::integer AS kind,
                     pg_temp.draw(i, 11, 50000) AS owner,
                     timestamptz '2020-01-01 00:00+00'
                       + (i::float8 / :rows * 1500) * interval '1 day' AS opened) drawn;
VACUUM ANALYZE tickets;
