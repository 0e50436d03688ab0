CREATE FUNCTION ufl_qa.cofactors(
  source text, columns text[] DEFAULT NULL, exclude text[] DEFAULT NULL,
  categorical text[] DEFAULT NULL, interactions text[] DEFAULT NULL, weights text DEFAULT NULL,
  folds int DEFAULT NULL, fold_by text DEFAULT NULL, method text DEFAULT 'streamed'
) RETURNS ufl_qa.cofactor_matrix
  AS 'MODULE_PATHNAME', 'ufl_qa_cofactors' LANGUAGE c COST 100000;
COMMENT ON FUNCTION ufl_qa.cofactors IS 'The cofactor matrix of a source, computed without building its join';

CREATE FUNCTION ufl_qa.cofactors_by(
  source text, group_by text[], columns text[] DEFAULT NULL, exclude text[] DEFAULT NULL,
  categorical text[] DEFAULT NULL, interactions text[] DEFAULT NULL, weights text DEFAULT NULL,
  folds int DEFAULT NULL, fold_by text DEFAULT NULL, method text DEFAULT 'streamed'
) RETURNS TABLE (group_key jsonb, cofactors ufl_qa.cofactor_matrix)
  AS 'MODULE_PATHNAME', 'ufl_qa_cofactors_by' LANGUAGE c COST 100000 ROWS 100;
COMMENT ON FUNCTION ufl_qa.cofactors_by IS 'A cofactor matrix for each group of a source''s rows';

CREATE FUNCTION ufl_qa.cofactor_table(matrix ufl_qa.cofactor_matrix)
  RETURNS TABLE (row_term text, column_term text, value float8)
  AS 'MODULE_PATHNAME', 'ufl_qa_cofactor_table' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION ufl_qa.cofactor_table IS 'The weighted sum of products of each pair of terms';

CREATE FUNCTION ufl_qa.cofactor_add(ufl_qa.cofactor_matrix, ufl_qa.cofactor_matrix) RETURNS ufl_qa.cofactor_matrix
  AS 'MODULE_PATHNAME', 'ufl_qa_cofactor_add' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 1000;
CREATE FUNCTION ufl_qa.cofactor_subtract(ufl_qa.cofactor_matrix, ufl_qa.cofactor_matrix) RETURNS ufl_qa.cofactor_matrix
  AS 'MODULE_PATHNAME', 'ufl_qa_cofactor_subtract' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 1000;

CREATE OPERATOR @extschema@.+ (LEFTARG = ufl_qa.cofactor_matrix, RIGHTARG = ufl_qa.cofactor_matrix, FUNCTION = ufl_qa.cofactor_add);
COMMENT ON OPERATOR @extschema@.+ (ufl_qa.cofactor_matrix, ufl_qa.cofactor_matrix) IS 'The matrix of the rows of both';
CREATE OPERATOR @extschema@.- (LEFTARG = ufl_qa.cofactor_matrix, RIGHTARG = ufl_qa.cofactor_matrix, FUNCTION = ufl_qa.cofactor_subtract);
COMMENT ON OPERATOR @extschema@.- (ufl_qa.cofactor_matrix, ufl_qa.cofactor_matrix) IS 'The first matrix without the rows of the second';

CREATE AGGREGATE ufl_qa.sum(ufl_qa.cofactor_matrix) (
  STYPE = ufl_qa.cofactor_matrix, SFUNC = ufl_qa.cofactor_add, COMBINEFUNC = ufl_qa.cofactor_add, PARALLEL = SAFE
);
COMMENT ON AGGREGATE ufl_qa.sum(ufl_qa.cofactor_matrix) IS 'The matrix of the rows of all these matrices';

CREATE FUNCTION ufl_qa.cofactor_agg_step(internal, record) RETURNS internal
  AS 'MODULE_PATHNAME', 'ufl_qa_cofactor_agg_step' LANGUAGE c STABLE PARALLEL SAFE COST 10;
CREATE FUNCTION ufl_qa.cofactor_agg_combine(internal, internal) RETURNS internal
  AS 'MODULE_PATHNAME', 'ufl_qa_cofactor_agg_combine' LANGUAGE c STABLE PARALLEL SAFE;
CREATE FUNCTION ufl_qa.cofactor_agg_serialize(internal) RETURNS bytea
  AS 'MODULE_PATHNAME', 'ufl_qa_cofactor_agg_result' LANGUAGE c STABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ufl_qa.cofactor_agg_deserialize(bytea, internal) RETURNS internal
  AS 'MODULE_PATHNAME', 'ufl_qa_cofactor_agg_deserialize' LANGUAGE c STABLE STRICT PARALLEL SAFE;
CREATE FUNCTION ufl_qa.cofactor_agg_result(internal) RETURNS ufl_qa.cofactor_matrix
  AS 'MODULE_PATHNAME', 'ufl_qa_cofactor_agg_result' LANGUAGE c STABLE STRICT PARALLEL SAFE;

CREATE AGGREGATE ufl_qa.cofactor_agg(record) (
  STYPE = internal, SSPACE = 65536, SFUNC = ufl_qa.cofactor_agg_step, FINALFUNC = ufl_qa.cofactor_agg_result,
  COMBINEFUNC = ufl_qa.cofactor_agg_combine, SERIALFUNC = ufl_qa.cofactor_agg_serialize,
  DESERIALFUNC = ufl_qa.cofactor_agg_deserialize, PARALLEL = SAFE
);
COMMENT ON AGGREGATE ufl_qa.cofactor_agg(record) IS 'The cofactor matrix of these rows, over all of their columns';

CREATE FUNCTION ufl_qa.calls_in_progress() RETURNS TABLE (
  pid int, datid oid, scans_started bigint, relid oid, blocks_done bigint, blocks_total bigint, rows_read bigint
) AS 'MODULE_PATHNAME', 'ufl_qa_calls_in_progress' LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 10;

CREATE VIEW ufl_qa.progress AS
  SELECT pid, scans_started, relid::regclass AS relation, blocks_done, blocks_total, rows_read
  FROM ufl_qa.calls_in_progress() JOIN pg_catalog.pg_database d ON d.oid = datid
  WHERE d.datname = pg_catalog.current_database();
COMMENT ON VIEW ufl_qa.progress IS 'A row for each call in this database that is reading or learning a table';
GRANT SELECT ON ufl_qa.progress TO PUBLIC;

COMMENT ON FUNCTION ufl_qa.cofactor_add IS 'Internal: the operator +';
COMMENT ON FUNCTION ufl_qa.cofactor_subtract IS 'Internal: the operator -';
COMMENT ON FUNCTION ufl_qa.cofactor_agg_step IS 'Internal: adds a row for cofactor_agg';
COMMENT ON FUNCTION ufl_qa.cofactor_agg_combine IS 'Internal: unites two states of cofactor_agg';
COMMENT ON FUNCTION ufl_qa.cofactor_agg_serialize IS 'Internal: packs a state of cofactor_agg';
COMMENT ON FUNCTION ufl_qa.cofactor_agg_deserialize IS 'Internal: unpacks a state of cofactor_agg';
COMMENT ON FUNCTION ufl_qa.cofactor_agg_result IS 'Internal: finishes cofactor_agg';
COMMENT ON FUNCTION ufl_qa.calls_in_progress IS 'Internal: the rows of ufl_qa.progress';

