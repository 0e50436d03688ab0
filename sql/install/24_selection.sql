CREATE FUNCTION ufl_qa.penalty_path(model ufl_qa.model)
  RETURNS TABLE (lambda float8, terms int, rmse float8, cv_rmse float8, cv_std_error float8, chosen boolean)
  AS 'MODULE_PATHNAME', 'ufl_qa_penalty_path' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 100;
COMMENT ON FUNCTION ufl_qa.penalty_path IS 'Each lambda that a penalized fit tried, with its errors';

CREATE FUNCTION ufl_qa.selection_steps(model ufl_qa.model)
  RETURNS TABLE (step int, action text, feature text, terms int, aic float8, bic float8)
  AS 'MODULE_PATHNAME', 'ufl_qa_selection_steps' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 10;
COMMENT ON FUNCTION ufl_qa.selection_steps IS 'The moves of a stepwise search, each with the fit after it';

-- From a source and from a matrix, with one list of options.
DO $define$
DECLARE
  options constant text := $$
    label text, sure text[] DEFAULT NULL, maybe text[] DEFAULT NULL, criterion text DEFAULT 'aic', top int DEFAULT 10,
    exclude text[] DEFAULT NULL, categorical text[] DEFAULT NULL, interactions text[] DEFAULT NULL,
    weights text DEFAULT NULL, intercept boolean DEFAULT true, method text DEFAULT 'streamed'$$;
  variant record;
BEGIN
  FOR variant IN
    VALUES ('text', 'VOLATILE COST 100000'), ('ufl_qa.cofactor_matrix', 'STABLE PARALLEL SAFE COST 10000')
  LOOP
    EXECUTE pg_catalog.format($$
      CREATE FUNCTION ufl_qa.best_subsets(source %s, %s)
        RETURNS TABLE (features text[], aic float8, bic float8, adj_r_squared float8, model ufl_qa.model)
        AS 'MODULE_PATHNAME', 'ufl_qa_best_subsets' LANGUAGE c %s ROWS 10$$, variant.column1, options, variant.column2);
    EXECUTE pg_catalog.format('COMMENT ON FUNCTION ufl_qa.best_subsets(source %s, %s) IS %L', variant.column1,
      pg_catalog.regexp_replace(options, ' DEFAULT [^,]*', '', 'g'),
      'The best models that hold all of the sure features and any of the maybe features, best first');
  END LOOP;
END
$define$;

