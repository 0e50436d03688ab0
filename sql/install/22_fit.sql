CREATE TYPE ufl_qa.coefficient AS (
  term text, estimate float8, std_error float8, t_value float8, p_value float8,
  conf_low float8, conf_high float8, note text
);
COMMENT ON TYPE ufl_qa.coefficient IS 'One term of a model, with its test and its 95% interval';

-- Two functions, each from a source and from a matrix, share one list of options.
DO $define$
DECLARE
  options constant text := $$
    label text, features text[] DEFAULT NULL, exclude text[] DEFAULT NULL,
    categorical text[] DEFAULT NULL, interactions text[] DEFAULT NULL, weights text DEFAULT NULL,
    intercept boolean DEFAULT true,
    penalty text DEFAULT 'none', l1_ratio float8 DEFAULT NULL, lambda float8 DEFAULT NULL,
    folds int DEFAULT NULL, fold_by text DEFAULT NULL,
    solver text DEFAULT 'auto', selection text DEFAULT 'none', criterion text DEFAULT 'aic',
    std_errors text DEFAULT 'classical', cluster_by text DEFAULT NULL,
    method text DEFAULT 'streamed'$$;
  variant record;
BEGIN
  FOR variant IN
    SELECT *
    FROM (VALUES ('@extschema@.fit_regression', 'ufl_qa_fit_regression', 'SETOF ufl_qa.coefficient', 'ROWS 20', 'A row for each term of a linear regression of the column label'),
                 ('ufl_qa.fit', 'ufl_qa_fit', 'ufl_qa.model', '', 'A linear regression of the column label, as a value')
         ) functions (name, symbol, result, size, purpose),
         (VALUES ('text', 'VOLATILE COST 100000', 'over a query, a table or a join'),
                 ('ufl_qa.cofactor_matrix', 'STABLE PARALLEL SAFE COST 1000', 'from a cofactor matrix')
         ) sources (type, traits, origin)
  LOOP
    EXECUTE pg_catalog.format('CREATE FUNCTION %s(source %s, %s) RETURNS %s AS %L, %L LANGUAGE c %s %s',
      variant.name, variant.type, options, variant.result, 'MODULE_PATHNAME', variant.symbol, variant.traits, variant.size);
    EXECUTE pg_catalog.format('COMMENT ON FUNCTION %s(source %s, %s) IS %L', variant.name, variant.type,
      pg_catalog.regexp_replace(options, ' DEFAULT [^,]*', '', 'g'), pg_catalog.concat(variant.purpose, ', ', variant.origin));
  END LOOP;
END
$define$;

CREATE FUNCTION ufl_qa.coefficients(model ufl_qa.model) RETURNS SETOF ufl_qa.coefficient
  AS 'MODULE_PATHNAME', 'ufl_qa_coefficients' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 20;
COMMENT ON FUNCTION ufl_qa.coefficients IS 'A row for each term of a model';

CREATE FUNCTION ufl_qa.summary(
  model ufl_qa.model, OUT rows_used bigint, OUT rows_dropped bigint, OUT terms int,
  OUT r_squared float8, OUT adj_r_squared float8, OUT sigma float8, OUT f_statistic float8,
  OUT p_value float8, OUT aic float8, OUT bic float8, OUT lambda float8, OUT cv_rmse float8
) AS 'MODULE_PATHNAME', 'ufl_qa_summary' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ufl_qa.summary IS 'How well a model fits the rows that it was fitted to';

