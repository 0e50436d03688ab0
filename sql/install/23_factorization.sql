CREATE FUNCTION ufl_qa.explain_join(
  source text, columns text[] DEFAULT NULL, exclude text[] DEFAULT NULL, interactions text[] DEFAULT NULL
) RETURNS TABLE (
  input text, parent text, join_type text, keys text, variables text, read_by text,
  rows_in bigint, rows_joined bigint, join_rows bigint, compression float8, note text
) AS 'MODULE_PATHNAME', 'ufl_qa_explain_join' LANGUAGE c COST 100000 ROWS 5;
COMMENT ON FUNCTION ufl_qa.explain_join IS 'The join tree of a source, its sizes, and why any part runs flat';

CREATE FUNCTION ufl_qa.factorized_view(source text, path int[] DEFAULT '{}') RETURNS TABLE (
  place int[], kind text, name text, value text, rows bigint, sums jsonb, uses bigint
) AS 'MODULE_PATHNAME', 'ufl_qa_factorized_view' LANGUAGE c COST 100000 ROWS 100;
COMMENT ON FUNCTION ufl_qa.factorized_view IS 'One union, product or value of a source''s factorized view, and its children';

CREATE FUNCTION ufl_qa.cofactor_sql(
  source text, columns text[] DEFAULT NULL, exclude text[] DEFAULT NULL,
  categorical text[] DEFAULT NULL, interactions text[] DEFAULT NULL, weights text DEFAULT NULL,
  group_by text[] DEFAULT NULL
) RETURNS text AS 'MODULE_PATHNAME', 'ufl_qa_cofactor_sql' LANGUAGE c COST 10000;
COMMENT ON FUNCTION ufl_qa.cofactor_sql IS 'One query of plain SQL that computes the cofactors of a source without building its join';

