-- What a lorry's sensors read on 3,000 tours. Variable: size, in sensors. `cells` is a plain
-- array with as many numbers as their matrix has.
SELECT string_agg(format('(load * %s + random())::real AS sensor_%s', n % 3, n), ', ') AS sensors
FROM generate_series(1, :size) n \gset
CREATE TABLE tours AS
SELECT *, sensor_1 - 2 * sensor_2 + sensor_4 + random() AS litres
FROM (SELECT :sensors FROM (SELECT random() AS load FROM generate_series(1, 3000)) loads) readings;

CREATE TABLE kept AS
SELECT matrix, ufl_qa.fit(matrix, 'litres') AS model, ufl_qa.fit(matrix, 'litres', selection => 'forward', criterion => 'bic') AS chosen,
       ufl_qa.fit('tours', 'litres', penalty => 'lasso', folds => 2) AS lasso,
       ARRAY(SELECT random() FROM generate_series(1, (:size + 2) * (:size + 3) / 2)) AS cells
FROM ufl_qa.cofactors('tours') matrix;
CREATE TABLE written AS SELECT matrix::text, model::text, cells::text FROM kept;
CREATE TABLE read_back (matrix ufl_qa.cofactor_matrix, model ufl_qa.model, cells float8[]);
VACUUM ANALYZE;
