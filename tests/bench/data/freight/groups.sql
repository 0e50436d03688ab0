-- Twenty stops of each courier. Variable: size, in couriers.
CREATE TABLE stops AS
SELECT courier, floors, kilos, building, 2 + floors + kilos / 9 + random() AS minutes
FROM (SELECT 'courier ' || n % :size AS courier, pg_temp.pick(9, 2) AS floors, (30 * random())::numeric(5, 2) AS kilos,
             (ARRAY['house', 'flats', 'office'])[pg_temp.pick(3)] AS building
      FROM generate_series(1, 20 * :size) n) drawn;
CREATE TABLE couriers AS
SELECT group_key ->> 'courier' AS courier, cofactors AS matrix, ufl_qa.fit(cofactors, 'minutes') AS model
FROM ufl_qa.cofactors_by('stops', '{courier}');
VACUUM ANALYZE;
