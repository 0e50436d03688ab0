CREATE FUNCTION ufl_qa.predict_columns(model ufl_qa.model, row_type regtype, names text[], origins text[], VARIADIC "any") RETURNS float8
  AS 'MODULE_PATHNAME', 'ufl_qa_predict_columns' LANGUAGE c STABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION ufl_qa.predict_columns IS 'Internal: what the planner turns predict into, so that no record is built';

CREATE FUNCTION ufl_qa.predict_interval_columns(
  model ufl_qa.model, row_type regtype, names text[], origins text[], level float8, weight float8, VARIADIC "any",
  OUT prediction float8, OUT low float8, OUT high float8
) AS 'MODULE_PATHNAME', 'ufl_qa_predict_interval_columns' LANGUAGE c STABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION ufl_qa.predict_interval_columns IS 'Internal: what the planner turns predict_interval into';

CREATE FUNCTION ufl_qa.predict_support(internal) RETURNS internal
  AS 'MODULE_PATHNAME', 'ufl_qa_predict_support' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ufl_qa.predict_support IS 'Internal: turns predict into predict_columns';

-- A row may be a record or JSON. Text is what a bare literal is taken for.
DO $define$
DECLARE
  kind record;
BEGIN
  FOR kind IN VALUES ('record', 'record'), ('jsonb', 'jsonb'), ('json', 'text'), ('text', 'text') LOOP
    EXECUTE pg_catalog.format($$
      CREATE FUNCTION ufl_qa.predict(model ufl_qa.model, input %1$s) RETURNS float8
        AS 'MODULE_PATHNAME', 'ufl_qa_predict_%2$s' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 20 SUPPORT ufl_qa.predict_support;
      COMMENT ON FUNCTION ufl_qa.predict(ufl_qa.model, %1$s) IS 'A model''s prediction for one row, whose columns match by name';

      CREATE FUNCTION ufl_qa.predict_interval(
        model ufl_qa.model, input %1$s, level float8 DEFAULT 0.95, weight float8 DEFAULT 1,
        OUT prediction float8, OUT low float8, OUT high float8
      ) AS 'MODULE_PATHNAME', 'ufl_qa_predict_interval_%2$s' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 100 SUPPORT ufl_qa.predict_support;
      COMMENT ON FUNCTION ufl_qa.predict_interval(ufl_qa.model, %1$s, float8, float8)
        IS 'A prediction, and the bounds within which a new label is expected'$$, kind.column1, kind.column2);
  END LOOP;
END
$define$;

CREATE FUNCTION ufl_qa.model_sql(model ufl_qa.model) RETURNS text
  AS 'MODULE_PATHNAME', 'ufl_qa_model_sql' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ufl_qa.model_sql IS 'An SQL expression that predicts as the model does, without the extension';

CREATE FUNCTION ufl_qa.evaluate(
  model ufl_qa.model, source text, weights text DEFAULT NULL,
  OUT rows_used bigint, OUT rows_dropped bigint, OUT rows_unseen bigint, OUT rmse float8, OUT r_squared float8
) AS 'MODULE_PATHNAME', 'ufl_qa_evaluate' LANGUAGE c COST 100000;
COMMENT ON FUNCTION ufl_qa.evaluate IS 'A model''s error on the rows of a source, computed without building its join';

