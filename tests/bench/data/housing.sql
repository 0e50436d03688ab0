-- Six tables that share only a postcode; each postcode adds 20,000 rows to the join.
-- Variable: postcodes.
SELECT format('CREATE TABLE %s AS SELECT postcode, %s FROM generate_series(1, %s) postcode,
               generate_series(1, %s) ORDER BY postcode',
              name, pg_temp.features(name, features), :postcodes, rows_per_postcode)
FROM (VALUES ('shop', 4, 20), ('school', 3, 4), ('restaurant', 3, 10), ('census', 4, 1),
             ('transit', 3, 1)) tables(name, features, rows_per_postcode) \gexec

SELECT pg_temp.features('home', 8) AS home \gset
CREATE TABLE home AS
SELECT homes.*, 50 + 9 * home_1 + 4 * home_5 + 6 * census_2 - 3 * transit_1 + 25 * random() AS price
FROM (SELECT postcode, :home FROM generate_series(1, :postcodes) postcode, generate_series(1, 25)) homes
  JOIN census USING (postcode) JOIN transit USING (postcode)
ORDER BY postcode;
VACUUM ANALYZE;
