
-- Counts.

CREATE FUNCTION @extschema@.approx_count(query text, params text[] DEFAULT '{}',
                                         max_error float8 DEFAULT NULL, time_limit interval DEFAULT NULL)
  RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_approx_count';

CREATE FUNCTION ufl_qa.count_detail(query text, params text[] DEFAULT '{}',
                                    max_error float8 DEFAULT NULL, time_limit interval DEFAULT NULL,
                                    OUT estimate bigint, OUT low bigint, OUT high bigint,
                                    OUT exact boolean, OUT method text)
  LANGUAGE c AS 'MODULE_PATHNAME', 'ufl_qa_count_detail';

CREATE FUNCTION ufl_qa.chosen_pages(internal) RETURNS tsm_handler
  LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'ufl_qa_chosen_pages';

COMMENT ON FUNCTION ufl_qa.chosen_pages IS 'Internal: the sampling method of approx_count';
COMMENT ON FUNCTION @extschema@.approx_count(text, text[], float8, interval) IS
  'About how many rows a query returns: from a learned model, from a sample, or by counting';
COMMENT ON FUNCTION ufl_qa.count_detail IS 'approx_count, with its 95% interval and its method';
