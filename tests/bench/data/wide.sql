-- One table and no join. Variables: rows, features (at least 2).
SELECT pg_temp.features('reading', :features) AS readings \gset
CREATE TABLE readings AS
SELECT 2 * reading_1 - reading_2 + 5 * random() AS output, drawn.*
FROM (SELECT :readings FROM generate_series(1, :rows)) drawn;
VACUUM ANALYZE;
