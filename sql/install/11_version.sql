CREATE FUNCTION ufl_qa.version() RETURNS text
  AS 'MODULE_PATHNAME', 'ufl_qa_version' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION ufl_qa.version IS 'The version of the library that this session has loaded';

