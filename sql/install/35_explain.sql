
CREATE FUNCTION ufl_qa.explain(query text, params text[] DEFAULT '{}', actual boolean DEFAULT false)
  RETURNS TABLE (depth integer, node text, relations text[], stock_rows float8, learned_rows float8,
                 actual_rows float8, loops bigint, source text, reason text)
  LANGUAGE c ROWS 5 AS 'MODULE_PATHNAME', 'ufl_qa_explain';
COMMENT ON FUNCTION ufl_qa.explain IS
  'PostgreSQL''s, the learned and the actual rows of each scan and join of a query';
