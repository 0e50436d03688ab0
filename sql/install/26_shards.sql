CREATE FUNCTION ufl_qa.shard_format() RETURNS int
  AS 'MODULE_PATHNAME', 'ufl_qa_shard_format' LANGUAGE c STABLE;
COMMENT ON FUNCTION ufl_qa.shard_format IS 'For a coordinator: the version of what it and its shards send each other';

CREATE FUNCTION ufl_qa.shard_describe(query text) RETURNS SETOF text
  AS 'MODULE_PATHNAME', 'ufl_qa_shard_describe' LANGUAGE c ROWS 20
  SET standard_conforming_strings = on SET array_nulls = on;
COMMENT ON FUNCTION ufl_qa.shard_describe IS 'For a coordinator: the estimated rows of a query, and its types';

CREATE FUNCTION ufl_qa.shard_digest(query text) RETURNS text
  AS 'MODULE_PATHNAME', 'ufl_qa_shard_digest' LANGUAGE c
  SET standard_conforming_strings = on SET array_nulls = on;
COMMENT ON FUNCTION ufl_qa.shard_digest IS 'For a coordinator: a hash of the rows of a query, or NULL';

CREATE FUNCTION ufl_qa.shard_rows(shipment int) RETURNS SETOF record
  AS 'MODULE_PATHNAME', 'ufl_qa_shard_rows' LANGUAGE c STABLE STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION ufl_qa.shard_rows IS 'For a coordinator: the rows that it shipped with the running call';

CREATE FUNCTION ufl_qa.shard_sums(
  source text, options text[], precise boolean, reduced boolean, max_terms int, shipments text[]
) RETURNS SETOF text AS 'MODULE_PATHNAME', 'ufl_qa_shard_sums' LANGUAGE c
  SET standard_conforming_strings = on SET array_nulls = on;
COMMENT ON FUNCTION ufl_qa.shard_sums IS 'For a coordinator: the cofactors of this shard''s share of a source';

CREATE FUNCTION ufl_qa.shard_count(
  query text, max_error float8, time_limit interval, shipments text[], params text[] DEFAULT '{}',
  OUT estimate bigint, OUT low bigint, OUT high bigint, OUT exact boolean, OUT method text
) AS 'MODULE_PATHNAME', 'ufl_qa_shard_count' LANGUAGE c
  SET standard_conforming_strings = on SET array_nulls = on;
COMMENT ON FUNCTION ufl_qa.shard_count IS 'For a coordinator: the rows of this shard''s share of a source';

