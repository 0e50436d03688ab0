-- One table of features that move together, of which every third has an effect, in groups of 100
-- rows. Variables: name, rows, features.
SELECT string_agg(format('%s + %s * (random() + 0.5 * common) AS x_%s', n % 4, 1 + n * n % 17, n), ', ' ORDER BY n) AS drawn,
       string_agg(format('x_%s / %s', n, (1 + n * n % 17) * sqrt(n)), ' + ') FILTER (WHERE n % 3 = 1) AS effects
FROM generate_series(1, :features) n \gset
CREATE TABLE :name AS
SELECT :effects + 3 * random() AS y, drawn.*
FROM (SELECT :drawn, (i - 1) / 100 AS part FROM (SELECT i, random() AS common FROM generate_series(1, :rows) i) shared) drawn;
VACUUM ANALYZE :name;
