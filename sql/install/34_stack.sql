-- The members of the stack, and their weights.

CREATE FUNCTION ufl_qa.estimates(query text, params text[] DEFAULT '{}')
  RETURNS TABLE (member text, estimate float8, weight float8)
  LANGUAGE c ROWS 8 AS 'MODULE_PATHNAME', 'ufl_qa_estimates';
CREATE FUNCTION ufl_qa.estimate_detail(query text, params text[] DEFAULT '{}')
  RETURNS TABLE (member text, estimate float8, weight float8, bytes bigint, microseconds float8)
  LANGUAGE c ROWS 8 AS 'MODULE_PATHNAME', 'ufl_qa_estimate_detail';

CREATE FUNCTION ufl_qa.itemsets(relation regclass) RETURNS TABLE (items text[], count bigint)
  LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_itemsets';

CREATE FUNCTION ufl_qa.tune(queries text[], workload text DEFAULT NULL, loss text DEFAULT 'q_error',
                            future regclass DEFAULT NULL)
  RETURNS TABLE (relation regclass, added bigint, seen bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'ufl_qa_tune';
CREATE FUNCTION ufl_qa.workloads(relation regclass)
  RETURNS TABLE (workload text, loss text, future boolean, seen bigint)
  LANGUAGE c ROWS 3 AS 'MODULE_PATHNAME', 'ufl_qa_workloads';
CREATE FUNCTION ufl_qa.forget_workload(relation regclass, workload text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_forget_workload';

COMMENT ON FUNCTION ufl_qa.estimates IS 'The rows that each member of a table''s model expects of a filter, and its weight';
COMMENT ON FUNCTION ufl_qa.estimate_detail IS 'ufl_qa.estimates, with each member''s size and time';
COMMENT ON FUNCTION ufl_qa.itemsets IS 'The values that often occur together in a learned table, and their rows';
COMMENT ON FUNCTION ufl_qa.tune IS 'Fits the weights of a table''s model to these queries and those seen before';
COMMENT ON FUNCTION ufl_qa.workloads IS 'The workloads for which a table has tuned weights';
COMMENT ON FUNCTION ufl_qa.forget_workload IS 'Erases a table''s tuned weights for one workload';
