CREATE FUNCTION ufl_qa.explain_join(
  source text, columns text[] DEFAULT NULL, exclude text[] DEFAULT NULL, interactions text[] DEFAULT NULL
) RETURNS TABLE (
  input text, parent text, join_type text, keys text, variables text, read_by text,
  rows_in bigint, rows_joined bigint, join_rows bigint, compression float8, note text
) AS 'MODULE_PATHNAME', 'ufl_qa_explain_join' LANGUAGE c COST 100000 ROWS 5;
COMMENT ON FUNCTION ufl_qa.explain_join IS 'The join tree of a source, its sizes, and why any part is left to PostgreSQL to join';

CREATE FUNCTION ufl_qa.factorized_view(source text, path int[] DEFAULT '{}', skip int DEFAULT 0, take int DEFAULT NULL) RETURNS TABLE (
  place int[], kind text, name text, value text, rows bigint, sums jsonb, uses bigint, children int, terms text[]
) AS 'MODULE_PATHNAME', 'ufl_qa_factorized_view' LANGUAGE c COST 100000 ROWS 100;
COMMENT ON FUNCTION ufl_qa.factorized_view IS 'One union, product or value of a source''s factorized view, and its children';

CREATE FUNCTION ufl_qa.cofactor_sql(
  source text, columns text[] DEFAULT NULL, exclude text[] DEFAULT NULL,
  categorical text[] DEFAULT NULL, interactions text[] DEFAULT NULL, weights text DEFAULT NULL,
  group_by text[] DEFAULT NULL
) RETURNS text AS 'MODULE_PATHNAME', 'ufl_qa_cofactor_sql' LANGUAGE c COST 10000;
COMMENT ON FUNCTION ufl_qa.cofactor_sql IS 'One query of plain SQL that computes the cofactors of a source without building its join';

CREATE FUNCTION ufl_qa.cofactor_steps(
  source text, columns text[] DEFAULT NULL, exclude text[] DEFAULT NULL,
  categorical text[] DEFAULT NULL, interactions text[] DEFAULT NULL, weights text DEFAULT NULL,
  group_by text[] DEFAULT NULL
) RETURNS TABLE (step int, input text, parent text, subquery text)
  AS 'MODULE_PATHNAME', 'ufl_qa_cofactor_steps' LANGUAGE c COST 10000 ROWS 50;
COMMENT ON FUNCTION ufl_qa.cofactor_steps IS 'The subqueries of cofactor_sql, each with its input in the join tree';

CREATE FUNCTION ufl_qa.source_query(source text) RETURNS text
  AS 'MODULE_PATHNAME', 'ufl_qa_source_query' LANGUAGE c;
COMMENT ON FUNCTION ufl_qa.source_query IS 'A source as one SELECT that can stand in parentheses';

CREATE FUNCTION ufl_qa.source_columns(source text)
  RETURNS TABLE (name text, type regtype, counts_as text, relation regclass, attnum int)
  AS 'MODULE_PATHNAME', 'ufl_qa_source_columns' LANGUAGE c ROWS 20;
COMMENT ON FUNCTION ufl_qa.source_columns IS 'The columns of a source, what a fit takes each for, and where it comes from';

